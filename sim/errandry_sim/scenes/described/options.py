"""The options of `described`."""

from pathlib import Path
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from errandry.reading.entry import Section

GROUND = "ground"
MAX_BODIES = 2_000
T = TypeVar("T")
Triple = Annotated[tuple[T, T, T], BeforeValidator(lambda given: tuple(given) if isinstance(given, list) else given)]
Share = Annotated[float, Field(ge=0, le=1)]


class Placed(Section):
    """Something that stands in the scene."""

    at: Triple[float] = Field((0, 0, 0), description="Metres; z is up.")
    rpy: Triple[float] = Field((0, 0, 0), description="Roll, pitch and yaw, in radians.")
    fixed: bool = Field(False, description="Whether its base is fixed to the world.")


class RobotDescription(Placed):
    """The robot."""

    urdf: Path
    joints: dict[str, float] = Field({}, description="First positions; 0 by default, or the nearest limit.")


class Body(Placed):
    """A URDF, or a plain box."""

    urdf: Path | None = None
    box: Triple[PositiveFloat] | None = Field(None, description="Its sides, in metres.")
    mass: PositiveFloat = Field(0.1, description="A box's, in kilograms.")
    colour: Triple[Share] = Field((0.6, 0.6, 0.6), description="A box's red, green and blue.")
    type: str | None = Field(None, description="Makes it an object of the mission, of this type.")

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.urdf is None) == (self.box is None):
            raise ValueError("should have either `urdf` or `box`")
        return self
