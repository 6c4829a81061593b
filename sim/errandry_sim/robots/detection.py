"""The options of a camera's detector."""

from pydantic import BaseModel, Field

from errandry.scene import Scene


class Detection(BaseModel):
    """How good the camera's detector is."""

    model_config = Scene.model_config

    reach: float = Field(3.5, gt=0, description="Metres.")
    field_of_view: float = Field(1.52, gt=0, le=6.29, description="Radians, from side to side.")
    noise: float = Field(0.002, ge=0, description="Metres, on each axis.")
    noise_per_metre: float = Field(0.004, ge=0, description="Further metres, for each metre of range.")
