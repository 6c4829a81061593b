"""The options of a base's sensors. The defaults are the standard episode's."""

import math

from pydantic import BaseModel, Field

from errandry.reading.entry import Section
from errandry.scene import Scene


class Sensing(Section):
    """How good the lidar and the odometry are. Each noise and bias is a standard deviation."""

    beams: int = Field(64, ge=8, le=2048, description="Spread evenly over 360°.")
    reach: float = Field(8.0, gt=0, le=100, description="Of the lidar (m).")
    range_noise: float = Field(0.02, ge=0, le=1, description="Of each range (m).")
    distance_bias: float = Field(0.02, ge=0, le=1, description="Share of the distance, drawn once.")
    turn_bias: float = Field(0.02, ge=0, le=1, description="Share of the turn, drawn once.")
    veer_bias: float = Field(math.radians(0.3), ge=0, le=1, description="Turn for each metre (rad/m), drawn once.")
    distance_noise: float = Field(0.01, ge=0, le=1, description="Gathered over one metre (m).")
    turn_noise: float = Field(0.01, ge=0, le=1, description="Gathered over one metre, or one radian (rad).")


class Detection(BaseModel):
    """How good the camera's detector is."""

    model_config = Scene.model_config

    reach: float = Field(3.5, gt=0, description="Metres.")
    field_of_view: float = Field(1.52, gt=0, le=6.29, description="Radians, from side to side.")
    noise: float = Field(0.002, ge=0, description="Metres, on each axis.")
    noise_per_metre: float = Field(0.004, ge=0, description="Further metres, for each metre of range.")
