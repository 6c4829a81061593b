"""Many robots on errands, each on a floor of its own: what they sense, and what is true of them.

Places are complex numbers, x + iy, so that a change of frame is a subtraction and a division.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD
from errandry_sim.buildings.batch_kernels import ROBOT
from errandry_sim.buildings.episodes import LIMITS
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.rooms import ROOM_ERROR
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.vector import compiled_settings
from errandry_sim.scenes.errand_2d import kernels
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.options import TARGETS
from errandry_sim.scenes.errand_2d.sites import STOPS, Sites

type Flags = NDArray[np.bool_]
type Rows = NDArray[np.intp]
type Places = NDArray[np.complex128]

SENSING = Sensing()
DETECTOR_REACH, FIELD_OF_VIEW, DETECTOR_NOISE, MISS_CHANCE = 2.5, math.pi / 2, 0.02, 0.1

_SETTINGS, _BEARINGS = compiled_settings(LIMITS, SENSING)


class Docking(NamedTuple):
    """The limits for being docked: on a target's distance from the base's centre, its bearing, and the two speeds."""

    distance: float = 0.6
    bearing: float = math.radians(15)
    speed: float = 0.05
    turn: float = 0.1

    def holds(self, targets: Places, velocity: Reals) -> Flags:
        """Judge each robot, given a target in its frame."""
        resting = (abs(velocity[:, 0]) <= self.speed) & (abs(velocity[:, 1]) <= self.turn)
        docked: Flags = resting & (abs(targets) <= self.distance) & (abs(np.angle(targets)) <= self.bearing)
        return docked


DOCKED = Docking()


class Readings(NamedTuple):
    """All that the robots know, a row each. The arrays are updated in place.

    `rooms` are in the odometry's frame. `detections` are of each target in the base's frame, or NaN.
    """

    ranges: Reals
    odometry: Reals
    velocity: Reals
    rooms: Places
    detections: Places
    bumped: Flags


def frame(poses: Reals) -> tuple[Places, Places]:
    """Give the places of poses and their headings as unit numbers, each as a column."""
    return poses[:, :1] + 1j * poses[:, 1:2], np.exp(1j * poses[:, 2:])


def pairs(places: Places) -> Reals:
    """Spread each column of places into columns of x and y."""
    return np.ascontiguousarray(places, complex).view(float)


class Fleet:
    """A batch of simulated robots on errands. Floors are dealt to them in turn.

    Attributes:
        targets: Where the targets truly are, in each base's frame, and `visible` whether the detector could see them.
        visits: How many targets each robot has truly docked at, in their order.
    """

    UNSAVED = ("sites",)

    def __init__(self, sites: Sites, count: int, rng: np.random.Generator) -> None:
        self.sites, self._rng, self._dealt = sites, rng, 0
        self.robots, self.floors, self.visits = np.zeros(count, ROBOT), np.zeros(count, int), np.zeros(count, int)
        self.targets, self.visible = np.zeros((count, len(TARGETS)), complex), np.zeros((count, len(TARGETS)), bool)
        scans, poses, speeds = (np.zeros((count, columns), np.float32) for columns in (SENSING.beams, 3, 2))
        rooms = np.zeros((count, len(ROOMS)), complex)
        self.readings = Readings(scans, poses, speeds, rooms, self.targets.copy(), np.zeros(count, bool))
        self._all = np.arange(count)
        self.restart(self._all)
        kernels.drive(self.robots[:0], speeds[:0], sites.pool, _SETTINGS, rng)  # compiles it before the first step

    @property
    def seconds(self) -> NDArray[Any]:
        """The time since each errand began."""
        return np.asarray(self.robots["steps"] * NAVIGATION_PERIOD)

    def restart(self, rows: Rows) -> None:
        """Put some robots at the start of new floors, facing any way."""
        self.floors[rows] = (self._dealt + np.arange(len(rows))) % len(self.sites.rooms)
        self._dealt += len(rows)
        kernels.restart(self.robots, rows, self.floors[rows] * len(STOPS), self.sites.pool, _SETTINGS, self._rng)
        areas = self.sites.rooms[self.floors[rows]]
        middles = (areas[..., :2] + areas[..., 2:]) / 2
        self.readings.rooms[rows] = (middles + self._rng.uniform(-ROOM_ERROR, ROOM_ERROR, middles.shape)) @ (1, 1j)
        self.visits[rows], self.readings.bumped[rows] = 0, False
        self._sense(rows)

    def aim(self, rows: Rows, stops: Rows) -> None:
        """Measure these robots' progress and `states` towards other `STOPS`. Their readings do not change."""
        kernels.aim_at(self.robots, rows, self.floors[rows] * len(STOPS) + stops, self.sites.pool)

    def drive(self, actions: Reals) -> tuple[Reals, Reals]:
        """Hold each action for one period. Give the progress along the true route, and the least clearance (m)."""
        progress, gap = kernels.drive(self.robots, actions, self.sites.pool, _SETTINGS, self._rng)
        self.readings.bumped[gap <= 0] = True
        self._sense(self._all)
        due = self.targets[self._all, np.minimum(self.visits, len(TARGETS) - 1)]
        self.visits += DOCKED.holds(due, self.readings.velocity) & (self.visits < len(TARGETS))
        return progress, gap

    def states(self) -> Reals:
        """Give the true state as `NavigationEnv` does, for a critic."""
        return kernels.states(self.robots, self.sites.pool, _SETTINGS)

    def inside(self, rooms: Rows) -> Flags:
        """Tell whether each robot is truly in a room."""
        areas, places = self.sites.rooms[self.floors, rooms], self.robots["pose"][:, :2]
        return np.asarray(((areas[:, :2] <= places) & (places <= areas[:, 2:])).all(axis=1))

    def _sense(self, rows: Rows) -> None:
        robots, readings, pool, rng = self.robots, self.readings, self.sites.pool, self._rng
        kernels.scan(robots, rows, pool, _SETTINGS, _BEARINGS, rng, readings.ranges)
        readings.odometry[:] = robots["odometry"]
        readings.velocity[:, 0], readings.velocity[:, 1] = robots["speed"], robots["turn"]
        place, heading = frame(robots["pose"][rows])
        places = self.sites.targets[self.floors[rows]]
        self.targets[rows] = targets = (places - place) / heading
        visible = (abs(targets) <= DETECTOR_REACH) & (abs(np.angle(targets)) <= FIELD_OF_VIEW / 2)
        kernels.occlude(robots, rows, pool, places, visible)
        self.visible[rows] = visible
        noise = rng.normal(0, DETECTOR_NOISE, (*targets.shape, 2)).view(complex)[..., 0]
        detected = visible & (rng.random(targets.shape) >= MISS_CHANCE)
        readings.detections[rows] = np.where(detected, targets + noise, np.nan)
