"""Where each cube is, judged from noisy sightings and the gripper's sensors."""

import math
from itertools import product

from errandry.hardware import Pose
from errandry.hardware.quadruped import QuadrupedHardware
from errandry_skills.control.arm import ArmController
from errandry_skills.control.frames import Point, to_body

HAND, BACK, TABLE_TOP, OWN_BOX, WRONG_BOX = "the hand", "the back", "the table", "its box", "the bottom of a wrong box"
"""The places that are not the floor of a zone."""

CUBE_SIDE = 0.03
TABLE_SIZE = (0.14, 0.5)
BACK_SIZE = (0.38, 0.21)
"""Depths and widths, in metres."""
OVER_TABLE = (TABLE_SIZE[0] + CUBE_SIDE, TABLE_SIZE[1] + CUBE_SIDE)
"""It takes in a cube that is balanced on the table's edge, however it is seen."""
INSIDE_BOX = (0.098, 0.074)
"""Where the centre of a cube in a box can be. It leaves out one that is perched on a wall, however it is seen."""
BOX_WIDTH = 0.1
BACK_HEIGHT = 0.055
"""Above the trunk's centre."""
LOW = 0.08
"""A cube whose centre is this near the floor is on nothing else."""
IN_HAND = 0.035
"""The farthest that a held cube's centre is from the grasp point."""
DOUBT = 0.008
"""Metres by which a cube must leave a place, so that noise cannot move one that lies on a border."""


class Whereabouts:
    """Puts each cube in exactly one place. A falling cube belongs to what is under it."""

    def __init__(self, hardware: QuadrupedHardware, arm: ArmController) -> None:
        self._hardware = hardware
        self._tracker = hardware.tracker
        self._arm = arm
        self._held: str | None = None
        self._held_at = -math.inf
        self._places: dict[str, tuple[float, str | None]] = {}

    @property
    def held(self) -> str | None:
        """The cube in the hand. Contact starts a hold, and it lasts while the cube keeps the fingers apart."""
        if self._held_at != self._hardware.time:
            self._held_at = self._hardware.time
            self._held = self._feel() if self._arm.gripping else None
        return self._held

    def place(self, cube: str) -> str | None:
        """HAND, BACK, TABLE_TOP, OWN_BOX, WRONG_BOX if that is deep, or the zone on whose floor the cube lies."""
        now = self._hardware.time
        seen_at, last = self._places.get(cube, (-math.inf, HAND))
        if seen_at == now:
            return last
        place: str | None = HAND
        if cube != self.held:
            x, y, z = self._tracker.pose(cube)[:3]
            place = self._under(cube, (x, y, z))
            if last not in (place, HAND):
                nearby = product((x - DOUBT, x + DOUBT), (y - DOUBT, y + DOUBT), (z,))
                place = last if any(self._under(cube, point) == last for point in nearby) else place
        self._places[cube] = now, place
        return place

    def sight(self, name: str) -> Point:
        """Where a thing is seen, in the trunk's frame."""
        return to_body(self._tracker.pose("body"), self._tracker.pose(name)[:3])

    def box_for(self, cube: str) -> Pose:
        """Where the box of the cube's colour is seen."""
        return self._tracker.pose(f"{self._tracker.colour(cube)}_box")

    def _feel(self) -> str | None:
        hand = self._arm.grasp_point()
        if self._held and math.dist(self.sight(self._held), hand) < IN_HAND:
            return self._held
        if not self._arm.touching:
            return None
        distance, nearest = min((math.dist(self.sight(cube), hand), cube) for cube in self._hardware.cubes)
        return nearest if distance < IN_HAND else None

    def _under(self, cube: str, point: Point) -> str | None:
        if point[2] > LOW:
            if _within(to_body(self._tracker.pose("body"), point), BACK_SIZE, BACK_HEIGHT):
                return BACK
            from_box, from_table = to_body(self.box_for(cube), point), to_body(self._tracker.pose("table"), point)
            if _within(from_box, INSIDE_BOX, 0.0, 2 * CUBE_SIDE):
                return OWN_BOX
            if _within(from_table, OVER_TABLE, 0.0):
                return TABLE_TOP
            if _within(from_table, TABLE_SIZE, -math.inf):  # below the top, so in a deep box
                return OWN_BOX if abs(from_box[1]) < BOX_WIDTH / 2 else WRONG_BOX
        return self._hardware.floor_plan.zone_at(point[0], point[1])


def _within(point: Point, size: tuple[float, float], bottom: float, top: float = math.inf) -> bool:
    return abs(point[0]) < size[0] / 2 and abs(point[1]) < size[1] / 2 and bottom < point[2] < top
