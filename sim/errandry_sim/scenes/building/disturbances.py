"""The building's own mechanisms: a person who walks by, a doorway that is blocked, and a mug that is moved."""

import math
from dataclasses import replace

import numpy as np
from scipy import ndimage

from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry.scene import Area
from errandry_sim.buildings.areas import grown, overlap
from errandry_sim.buildings.building import Block, Building
from errandry_sim.buildings.crowd import PERSON_RADIUS, PERSON_SPEED
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.interior import add_block
from errandry_sim.bullet.client import Client, facing
from errandry_sim.robots.manipulator import LIMITS, TICK
from errandry_sim.scenes.building.mug import SimMug, spot_on
from errandry_sim.scenes.building.options import USUAL_ROOM

PERSON_REACH = 5.0
"""Metres that the person walks to either side of the starting point."""
PERSONAL_SPACE = 0.35
"""Metres from the robot at which the person stops, and turns back."""
LENGTHS_WALKED = 4
"""After first coming within MEETING metres of the robot. Then the person leaves."""
MEETING = 3.0
NEAR_DOORWAY = 1.2
CRATE_HEIGHT = 0.9
PASSING, LEFT_BEHIND = 0.4, 2.0
"""Metres from a doorway."""
MOVED_AFTER = (0.3, 1.2)
"""Seconds after the robot first sees the mug."""
_STRIDE = 0.1
_TRIES = 200


class Person:
    """A person who paces up and down a straight line near the kitchen's doorway, and does not walk into the robot."""

    def __init__(self, client: Client, building: Building, rng: np.random.Generator) -> None:
        self._client = client
        self._origin, self._span = _line_to_pace(building, rng)
        self._along = rng.uniform(*self._span)
        self._velocity = rng.uniform(*PERSON_SPEED)
        self._lengths: int | None = None
        self.body: int | None = client.load("person.urdf", (*self._place[:2], 0), fixed=True, radius=PERSON_RADIUS)

    @property
    def _place(self) -> Pose2:
        return self._origin.compose(Pose2(self._along, 0.0, 0.0 if self._velocity > 0 else math.pi))

    def sighting(self) -> tuple[int, Pose] | None:
        """The body and its pose, until the person has left."""
        x, y, yaw = self._place
        return None if self.body is None else (self.body, Pose(x, y, 0, 0, 0, yaw))

    def step(self, robot: Pose2) -> None:
        """Walk for one tick."""
        if self.body is None:
            return
        before, gap = self._along, self._place.distance(robot)
        self._along += self._velocity * TICK
        if self._lengths is None and gap < MEETING:
            self._lengths = 0
        too_near = self._place.distance(robot) < min(gap, PERSON_RADIUS + LIMITS.radius + PERSONAL_SPACE)
        if too_near or not self._span[0] <= self._along <= self._span[1]:
            self._along, self._velocity = before, -self._velocity
            self._lengths = None if self._lengths is None else self._lengths + 1
        x, y, yaw = self._place
        self._client.resetBasePositionAndOrientation(self.body, (x, y, 0), facing(yaw))
        if self._lengths == LENGTHS_WALKED:
            self._client.removeBody(self.body)
            self.body = None


def _line_to_pace(building: Building, rng: np.random.Generator) -> tuple[Pose2, tuple[float, float]]:
    """Draw clear lines near the kitchen's doorway, and take the longest that keeps away from the start."""
    floor, kitchen = Floor.of(grid_of(building)), building.rooms[USUAL_ROOM]
    doorway = next((each for each in building.doorways if overlap(grown(each, _STRIDE), kitchen)), kitchen).middle

    def is_clear(place: Pose2) -> bool:
        room = PERSON_RADIUS + _STRIDE / 2
        return floor.clearance(place, room) >= room and place.distance(building.start) > 1.0

    def reach(origin: Pose2, direction: int) -> float:
        strides = (direction * _STRIDE * n for n in range(round(PERSON_REACH / _STRIDE)))
        ahead = next((s for s in strides if not is_clear(origin.compose(Pose2(s, 0.0)))), direction * PERSON_REACH)
        return ahead - direction * _STRIDE

    offsets = rng.uniform(-NEAR_DOORWAY, NEAR_DOORWAY, (_TRIES, 2)).tolist()
    places = (doorway.compose(Pose2(x, y, number % 2 * math.pi / 2)) for number, (x, y) in enumerate(offsets))
    origins = [place for place in places if is_clear(place)][:4] or [kitchen.middle]
    longest = max(origins, key=lambda origin: reach(origin, 1) - reach(origin, -1))
    return longest, (reach(longest, -1), reach(longest, 1))


class Blockage:
    """A crate in one doorway that the building can do without: from the start, or once the robot has passed it."""

    def __init__(self, client: Client, building: Building, rng: np.random.Generator) -> None:
        self._client = client
        regions = _regions(building)
        spare = [each for each in building.doorways if _regions(building, each) == regions]
        self._doorways = [spare[number] for number in rng.permutation(len(spare))]
        self._passed: Area | None = None
        self.crate: Area | None = None
        if self._doorways and rng.random() < 0.5:
            kitchen = building.rooms[USUAL_ROOM]
            self._block(max(self._doorways, key=lambda each: overlap(grown(each, _STRIDE), kitchen)))

    def step(self, robot: Pose2) -> None:
        """Watch the robot for one tick."""
        if self._passed is None:
            self._passed = next((each for each in self._doorways if each.middle.distance(robot) < PASSING), None)
        elif self._passed.middle.distance(robot) > LEFT_BEHIND:
            self._block(self._passed)

    def _block(self, doorway: Area) -> None:
        add_block(self._client, Block(doorway, CRATE_HEIGHT, "furniture"))
        self._doorways, self._passed, self.crate = [], None, doorway


def _regions(building: Building, *blocked: Area) -> int:
    """Count the separate pieces of floor, with a crate in each of some doorways."""
    crates = [Block(doorway, CRATE_HEIGHT, "furniture") for doorway in blocked]
    count: int = ndimage.label(grid_of(replace(building, blocks=[*building.blocks, *crates])).free)[1]
    return count


class Borrower:
    """Somebody who carries the mug to another surface, just after the robot has first seen it."""

    def __init__(self, mug: SimMug, building: Building, rng: np.random.Generator) -> None:
        self._mug = mug
        here = Pose2(*mug.foot[:2])
        others = sorted(building.surfaces, key=lambda surface: surface.front.distance(here))[1:]
        self._to = spot_on(others[rng.integers(len(others))], rng)
        self._seconds = rng.uniform(*MOVED_AFTER)

    def step(self, seen: bool) -> None:
        """Count down for one tick, once the mug has been seen."""
        if seen and self._seconds > 0:
            self._seconds -= TICK
            if self._seconds <= 0 and not self._mug.held:
                self._mug.put(self._to)
