"""The options of `door_lane`, and what is in it."""

from typing import Literal

from pydantic import BaseModel, Field

from errandry.errors import InputError
from errandry.scene import Inventory, Scene, Simulation

ZONES = ("start", "at_door", "doorway", "past_door", "table")
MOST_PHYSICAL_CUBES = 8


class Disturbances(BaseModel):
    """Chances, from 0 to 1, of things going physically wrong."""

    model_config = Scene.model_config

    slip: float = Field(0.0, ge=0, le=1, description="That a grasp of a cube slips.")
    draught: float = Field(0.0, ge=0, le=1, description="That a draught shuts the door after it is opened.")
    nudge: float = Field(0.0, ge=0, le=1, description="That a cube on the floor is nudged.")


class DoorLane(Scene):
    """Cubes on the floor, a door 3 m on, and a table with a box of each colour 3 m beyond it."""

    cubes: int = Field(4, ge=1, le=1000, description=f"Physics takes up to {MOST_PHYSICAL_CUBES}.")
    door: Literal["latch", "free", "locked"] = "latch"
    disturbances: Disturbances = Field(default_factory=Disturbances)

    @property
    def cube_names(self) -> list[str]:
        """The cubes' names."""
        return [f"cube{number}" for number in range(1, self.cubes + 1)]

    def inventory(self, seed: int) -> Inventory:
        """List the cubes and zones. The seed moves the cubes within `start`, so it changes no fact."""
        on_floor = [f"on_floor({cube}, start)" for cube in self.cube_names]
        return Inventory({"Cube": self.cube_names, "Zone": ZONES}, ["at(start)", "door_latched()", *on_floor])

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        if self.cubes > MOST_PHYSICAL_CUBES:
            raise InputError(
                f"physics takes at most {MOST_PHYSICAL_CUBES} cubes, not {self.cubes}; --backend model takes more"
            )
        from errandry_sim.door_lane.world import DoorLaneWorld

        return DoorLaneWorld(self, seed, gui)
