"""The options of `door_lane`."""

from typing import Literal

from pydantic import BaseModel, Field

from errandry.scene import Scene

MAX_PHYSICAL_CUBES = 8
CLEAN_SHARE = (0.1, 0.9)
"""The range of the share of the job's lifts, two for each cube, that is done before the pads get greasy."""


class LaneDisturbances(BaseModel):
    """Chances, from 0 to 1, of things going physically wrong."""

    model_config = Scene.model_config

    slip: float = Field(0.0, ge=0, le=1, description="That a grasp of a cube slips.")
    draught: float = Field(0.0, ge=0, le=1, description="That a draught shuts the door after it is opened.")
    nudge: float = Field(0.0, ge=0, le=1, description="That a cube on the floor is nudged.")
    grease: float = Field(0.0, ge=0, le=1, description="That the finger pads get greasy part-way through the run.")


class DoorLaneOptions(Scene):
    """How many cubes there are, the kinds of door and of box, and the disturbances."""

    cubes: int = Field(4, ge=1, le=1000, description=f"Physics takes up to {MAX_PHYSICAL_CUBES}.")
    door: Literal["latch", "free", "locked"] = "latch"
    boxes: Literal["shallow", "deep"] = Field("shallow", description="No cube can be taken out of a deep box.")
    disturbances: LaneDisturbances = Field(default_factory=LaneDisturbances)

    @property
    def cube_names(self) -> list[str]:
        """The cubes' names."""
        return [f"cube{number}" for number in range(1, self.cubes + 1)]
