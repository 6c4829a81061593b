"""The options of `door_lane`."""

from typing import Literal

from pydantic import BaseModel, Field

from errandry.scene import Scene

MAX_PHYSICAL_CUBES = 8


class LaneDisturbances(BaseModel):
    """Chances, from 0 to 1, of things going physically wrong."""

    model_config = Scene.model_config

    slip: float = Field(0.0, ge=0, le=1, description="That a grasp of a cube slips.")
    draught: float = Field(0.0, ge=0, le=1, description="That a draught shuts the door after it is opened.")
    nudge: float = Field(0.0, ge=0, le=1, description="That a cube on the floor is nudged.")


class DoorLaneOptions(Scene):
    """How many cubes there are, the kind of door, and the disturbances."""

    cubes: int = Field(4, ge=1, le=1000, description=f"Physics takes up to {MAX_PHYSICAL_CUBES}.")
    door: Literal["latch", "free", "locked"] = "latch"
    disturbances: LaneDisturbances = Field(default_factory=LaneDisturbances)

    @property
    def cube_names(self) -> list[str]:
        """The cubes' names."""
        return [f"cube{number}" for number in range(1, self.cubes + 1)]
