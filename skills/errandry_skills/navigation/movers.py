"""Finding people in the scans: things that stand where the lidar lately saw through, and keep moving."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD, Pose2, Scan

MOVER_RADIUS = 0.3

_RANGE = 5.5
_COMPARED = (4, 9, 15)
"""The ages of the scans that a new one is compared with, in readings."""
_SEEN_THROUGH = 0.2
_SAME_THING = 0.6
_CENTRE_DEPTH = MOVER_RADIUS * math.pi / 4
"""How far a disc's centre lies behind the mean of its returns."""
_FEWEST_SIGHTINGS, _MOST_SIGHTINGS = 4, 8
_LOST_AFTER = 0.45
_SPEEDS = (0.3, 2.0)


class Mover(NamedTuple):
    """A place (m) and a velocity (m/s)."""

    x: float
    y: float
    vx: float
    vy: float


class _Track:
    """A straight line at constant speed, fitted to the latest sightings of one thing."""

    def __init__(self, time: float, place: complex) -> None:
        self.sightings = deque([(time, place)], maxlen=_MOST_SIGHTINGS)
        self.time, self.place, self.velocity = time, place, 0j

    def at(self, time: float) -> complex:
        return self.place + self.velocity * (time - self.time)

    def add(self, time: float, place: complex) -> None:
        self.sightings.append((time, place))
        self.time = sum(t for t, _ in self.sightings) / len(self.sightings)
        self.place = sum(p for _, p in self.sightings) / len(self.sightings)
        if len(self.sightings) >= _FEWEST_SIGHTINGS:
            spread = sum((t - self.time) ** 2 for t, _ in self.sightings)
            self.velocity = sum((t - self.time) * p for t, p in self.sightings) / spread


class MoverTracker:
    """Follows moving things from scan to scan. Places in the plane are complex numbers, x + iy."""

    def __init__(self) -> None:
        self._time = 0.0
        self._earlier: deque[tuple[Pose2, Scan]] = deque(maxlen=max(_COMPARED))
        self._tracks: list[_Track] = []

    def update(self, pose: Pose2, scan: Scan) -> None:
        """Take in the next scan, one period after the last."""
        self._time += NAVIGATION_PERIOD
        waiting = [track for track in self._tracks if self._time - track.sightings[-1][0] < _LOST_AFTER]
        self._tracks = waiting.copy()
        for place in self._newcomers(pose, scan):
            nearest = min(waiting, key=lambda track: abs(track.at(self._time) - place), default=None)
            if nearest and abs(nearest.at(self._time) - place) < _SAME_THING:
                waiting.remove(nearest)
                nearest.add(self._time, place)
            else:
                self._tracks.append(_Track(self._time, place))
        self._earlier.appendleft((pose, scan))

    def seen_from(self, pose: Pose2) -> list[Mover]:
        """List what is moving now, in the frame of a pose."""
        movers, back = [], complex(math.cos(pose.yaw), -math.sin(pose.yaw))
        for track in self._tracks:
            if _SPEEDS[0] < abs(track.velocity) < _SPEEDS[1]:
                place, velocity = (track.at(self._time) - complex(pose.x, pose.y)) * back, track.velocity * back
                movers.append(Mover(place.real, place.imag, velocity.real, velocity.imag))
        return movers

    def _newcomers(self, pose: Pose2, scan: Scan) -> list[complex]:
        """Give the centre of each group of returns that lies where an earlier scan saw through."""
        new = np.zeros(len(scan.ranges), np.bool_)
        for age in _COMPARED:
            if age <= len(self._earlier):
                then, old = self._earlier[age - 1]
                _mark_seen_through(new, scan.ranges, scan.angles, *then.relative(pose), old.ranges, old.angles)
        groups: list[list[complex]] = []
        for beam in np.flatnonzero(new & (scan.ranges < min(_RANGE, scan.reach))):
            depth, angle = scan.ranges[beam] + _CENTRE_DEPTH, scan.angles[beam] + pose.yaw
            place = complex(pose.x + depth * math.cos(angle), pose.y + depth * math.sin(angle))
            group = next((each for each in groups if abs(each[-1] - place) < _SAME_THING), None)
            if group is None:
                groups.append([place])
            else:
                group.append(place)
        return [sum(group) / len(group) for group in groups]


@njit(cache=True)
def _mark_seen_through(
    marks: NDArray[np.bool_],
    ranges: NDArray[np.float64],
    angles: NDArray[np.float64],
    x: float,
    y: float,
    yaw: float,
    old_ranges: NDArray[np.float64],
    old_angles: NDArray[np.float64],
) -> None:
    """Mark the returns that the old scan's beams passed on both sides. (x, y, yaw) is the new pose in the old."""
    for beam in range(len(ranges)):
        px, py = x + ranges[beam] * math.cos(angles[beam] + yaw), y + ranges[beam] * math.sin(angles[beam] + yaw)
        before = int((math.atan2(py, px) - old_angles[0]) % math.tau / (old_angles[1] - old_angles[0]))
        if before < len(old_ranges):
            passed = min(old_ranges[before], old_ranges[(before + 1) % len(old_ranges)])
            marks[beam] |= math.hypot(px, py) < passed - _SEEN_THROUGH
