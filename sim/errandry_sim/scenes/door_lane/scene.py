"""The `door_lane` scene: what is in it, and how its simulation starts."""

from errandry.errors import InputError
from errandry.scene import Inventory, Simulation
from errandry_sim.scenes.door_lane.options import MAX_PHYSICAL_CUBES, DoorLaneOptions
from errandry_sim.scenes.stand_ins import Faults, stand_in

ZONES = ("start", "at_door", "doorway", "past_door", "table")

_FALLS_TO_FLOOR = (
    "not holding(cube) and not on_back(cube) and not on_table(cube) and all(on_floor(cube, z) for z in Zone if at(z))"
)
_FALLS_ON_BACK = (
    "not holding(cube) and not on_table(cube) and on_back(cube) and all(not on_floor(cube, z) for z in Zone)"
)
_FALLS_ON_TABLE = "not holding(cube) and not on_back(cube) and not on_floor(cube, table) and on_table(cube)"


class DoorLane(DoorLaneOptions):
    """Cubes on the floor, a door 3 m on, and a table with a box of each colour 3 m beyond it."""

    def inventory(self, seed: int) -> Inventory:
        """List the cubes and zones. The seed moves the cubes within `start`, so it changes no fact."""
        on_floor = [f"on_floor({cube}, start)" for cube in self.cube_names]
        return Inventory({"Cube": self.cube_names, "Zone": ZONES}, ["at(start)", "door_latched()", *on_floor])

    def faults(self) -> dict[str, Faults]:
        """Stand in for the lock, the draught and slips. A nudge fails no skill, since `pick` aims again."""
        slip = self.disturbances.slip
        dropped = [
            *stand_in(0.3 * slip, "slipped", _FALLS_TO_FLOOR),
            *stand_in(0.2 * slip, "slipped", _FALLS_ON_BACK),
            *stand_in(0.2 * slip, "slipped", _FALLS_ON_TABLE, when="at(table)"),
        ]
        faults = {
            "pick": dropped,
            "to_back": dropped,
            "to_box": dropped,
            "walk_to_door": _left_behind(0.75 * slip, "start", "at_door"),
            "walk_to_table": _left_behind(0.75 * slip, "past_door", "table"),
            "walk_through": stand_in(self.disturbances.draught, "door_shut", "door_latched() and not door_open()"),
            "open_door": [{"chance": 1, "reason": "locked"}] if self.door == "locked" else [],
        }
        return {skill: each for skill, each in faults.items() if each}

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        if self.cubes > MAX_PHYSICAL_CUBES:
            raise InputError(
                f"physics takes at most {MAX_PHYSICAL_CUBES} cubes, not {self.cubes}; --backend model takes more"
            )
        from errandry_sim.scenes.door_lane.world import DoorLaneWorld

        return DoorLaneWorld(self, seed, gui)


def _left_behind(chance: float, start: str, end: str) -> Faults:
    """A walk on which the cube in the hand falls in the zone that the robot leaves."""
    falls = f"all(not holding(c) and on_floor(c, {start}) for c in Cube if holding(c))"
    carrying = f"any(holding(c) for c in Cube) and at({start})"
    return stand_in(chance, "slipped", f"not at({start}) and at({end}) and {falls}", when=carrying)
