"""The `door_lane` scene: what is in it, and how its simulation starts."""

from itertools import product

from errandry.errors import InputError
from errandry.scene import Inventory, Simulation
from errandry_sim.scenes.door_lane.options import CLEAN_SHARE, MAX_PHYSICAL_CUBES, DoorLaneOptions
from errandry_sim.scenes.stand_ins import Faults, stand_in

ZONES = ("start", "at_door", "doorway", "past_door", "table")

_FALLS_TO_FLOOR = (
    "not holding(cube) and not on_back(cube) and not on_table(cube) and all(on_floor(cube, z) for z in Zone if at(z))"
)
_FALLS_ON_BACK = (
    "not holding(cube) and not on_table(cube) and on_back(cube) and all(not on_floor(cube, z) for z in Zone)"
)
_FALLS_ON_TABLE = "not holding(cube) and not on_back(cube) and not on_floor(cube, table) and on_table(cube)"
_FALLS_IN_BOX = "not holding(cube) and in_box(cube)"

_GREASY_DROPS = {
    "to_back": {_FALLS_TO_FLOOR: 0.94},
    "to_box": {_FALLS_TO_FLOOR: 0.48, _FALLS_IN_BOX: 0.2, _FALLS_ON_BACK: 0.15, _FALLS_ON_TABLE: 0.12},
    "load_gently": {_FALLS_TO_FLOOR: 0.08},
    "unload_gently": {_FALLS_TO_FLOOR: 0.12},
}
"""By skill, the share of calls with greasy pads that end each way in PyBullet."""
_LIFTS_DONE = "count(not on_floor(c, start) for c in Cube) - at(start) + count(in_box(c) for c in Cube)"
_ONSET_STEPS = 4


class DoorLane(DoorLaneOptions):
    """Cubes on the floor, a door 3 m on, and a table with a box of each colour 3 m beyond it."""

    def inventory(self, seed: int) -> Inventory:
        """List the cubes and zones. The seed moves the cubes within `start`, so it changes no fact."""
        on_floor = [f"on_floor({cube}, start)" for cube in self.cube_names]
        return Inventory({"Cube": self.cube_names, "Zone": ZONES}, ["at(start)", "door_latched()", *on_floor])

    def faults(self) -> dict[str, Faults]:
        """Stand in for the lock, the draught, slips and grease. A nudge fails no skill, since `pick` aims again."""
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
        unslipped = 1 - sum(fault["chance"] for fault in dropped)
        for skill, drops in _GREASY_DROPS.items():
            faults[skill] = [*faults.get(skill, []), *_greasy(unslipped * self.disturbances.grease, drops, self.cubes)]
        return {skill: each for skill, each in faults.items() if each}

    def simulate(self, seed: int, gui: bool) -> Simulation:
        """Build the scene in PyBullet."""
        if self.cubes > MAX_PHYSICAL_CUBES:
            raise InputError(
                f"physics takes at most {MAX_PHYSICAL_CUBES} cubes, not {self.cubes}; --backend model takes more"
            )
        from errandry_sim.scenes.door_lane.world import DoorLaneWorld

        return DoorLaneWorld(self, seed, gui)


def _greasy(chance: float, drops: dict[str, float], cubes: int) -> Faults:
    """Drops that grow in steps as the job goes on, as does the chance that the pads are greasy by then."""
    first, last = CLEAN_SHARE
    shares = [first + (last - first) * (step + 0.5) / _ONSET_STEPS for step in range(_ONSET_STEPS)]
    begun = [f"{_LIFTS_DONE} >= {round(2 * cubes * share)}" for share in shares]
    return [
        fault
        for when, (effects, share) in product(begun, drops.items())
        for fault in stand_in(chance * share / _ONSET_STEPS, "slipped", effects, when)
    ]


def _left_behind(chance: float, start: str, end: str) -> Faults:
    """A walk on which the cube in the hand falls in the zone that the robot leaves."""
    falls = f"all(not holding(c) and on_floor(c, {start}) for c in Cube if holding(c))"
    carrying = f"any(holding(c) for c in Cube) and at({start})"
    return stand_in(chance, "slipped", f"not at({start}) and at({end}) and {falls}", when=carrying)
