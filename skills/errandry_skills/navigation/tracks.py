"""Following people from scan to scan, for one robot or for many at once.

Every disc in view gets a constant-velocity Kalman filter. It counts as a mover while it keeps standing where earlier
scans saw through, which posts and the ends of walls do only by accident.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD
from errandry_skills.navigation.discs import DISC, find_discs

MAX_MOVERS = 16
SAME_THING = 0.5
"""Metres from a track within which a disc or a return is taken to belong to it."""

_MAX_TRACKS = 40
_COMPARED = (2, 3, 6, 11)
"""The ages of the scans that a new one is compared with, in readings."""
_KEPT = max(_COMPARED) + 1
_SEEN_THROUGH = 0.12
_MIN_SIGHTINGS = 3
_MAX_MISSED, _MAX_MISSED_BY_MOVER = 1, 8
_INITIAL_SPEED, _ACCELERATION = 1.0, 2.5
"""Standard deviations along an axis, of a newcomer's velocity (m/s) and of anyone's acceleration (m/s²)."""
_SPEEDS = (0.3, 2.0)
_CREDIT, _MAX_CREDIT = 5, 15
"""A track earns credit each time that it walks in free space, and loses 1 a reading. It is a mover while it has any."""
_TRAILING, _LEAD_PER_METRE = 0.12, 0.08
"""A point trails each track by this share a reading. Thin things jitter between beams, but gain little on it."""

_TRACK = np.dtype(
    [
        *((name, np.float32) for name in ("x", "y", "vx", "vy", "trailing_x", "trailing_y")),
        *((name, np.float32) for name in ("place_variance", "covariance", "speed_variance")),
        *((name, np.int32) for name in ("seen", "missed", "credit", "disc")),
    ]
)


class Memory(NamedTuple):
    """The tracker's state for each robot: its tracks, their count, its readings so far, its latest scans and poses."""

    tracks: NDArray[Any]
    counts: NDArray[np.int64]
    readings: NDArray[np.int64]
    scans: NDArray[np.float32]
    poses: NDArray[np.float32]

    @classmethod
    def blank(cls, robots: int, beams: int) -> "Memory":
        """Make one for robots that have seen nothing. Setting a robot's `readings` to 0 blanks it again."""
        scans, poses = np.zeros((robots, _KEPT, beams), np.float32), np.zeros((robots, _KEPT, 3), np.float32)
        return cls(np.zeros((robots, _MAX_TRACKS), _TRACK), np.zeros(robots, int), np.zeros(robots, int), scans, poses)


@njit(cache=True, fastmath=True, error_model="numpy")
def track(
    memory: Memory, poses: NDArray[np.float32], scans: NDArray[np.float32], angles: NDArray[np.float64], reach: float
) -> tuple[NDArray[np.float32], NDArray[np.int64], NDArray[np.bool_]]:
    """Take in each robot's next scan. Give its movers as rows in its frame, their count, and the beams that hit one."""
    movers, counts = np.zeros((len(scans), MAX_MOVERS, 4), np.float32), np.zeros(len(scans), np.int64)
    returns, discs = np.zeros(scans.shape, np.bool_), np.empty(_MAX_TRACKS, DISC)
    rays = np.stack((np.cos(angles), np.sin(angles))).astype(np.float32)
    for robot in range(len(scans)):
        ranges, tracks, now = scans[robot], memory.tracks[robot], memory.readings[robot]
        x, y, cos, sin = poses[robot, 0], poses[robot, 1], math.cos(poses[robot, 2]), math.sin(poses[robot, 2])
        found = find_discs(ranges, rays, reach, discs)
        for disc in discs[:found]:
            disc.x, disc.y = x + cos * disc.x - sin * disc.y, y + sin * disc.x + cos * disc.y
        memory.counts[robot] = _associate(tracks, memory.counts[robot] if now else 0, discs, found)
        for each in tracks[: memory.counts[robot]]:
            first, last = (discs[each.disc].first, discs[each.disc].last) if each.disc >= 0 else (0, -1)
            each.credit = max(each.credit - 1, 0)
            if last >= first and each.credit <= _MAX_CREDIT - _CREDIT and _walks(each, x, y):
                beam = (first + last) // 2 % len(ranges)
                ahead, left = ranges[beam] * rays[0, beam], ranges[beam] * rays[1, beam]
                place = x + cos * ahead - sin * left, y + sin * ahead + cos * left
                each.credit += _CREDIT * _seen_through(memory, robot, angles, *place)
            if each.credit and counts[robot] < MAX_MOVERS:
                for column, (dx, dy) in ((0, (each.x - x, each.y - y)), (2, (each.vx, each.vy))):
                    movers[robot, counts[robot], column] = cos * dx + sin * dy
                    movers[robot, counts[robot], column + 1] = cos * dy - sin * dx
                counts[robot] += 1
                for beam in range(first, last + 1):
                    returns[robot, beam % len(ranges)] = True
        for beam in range(len(ranges)):
            memory.scans[robot, now % _KEPT, beam] = ranges[beam]
        for axis in range(3):
            memory.poses[robot, now % _KEPT, axis] = poses[robot, axis]
        memory.readings[robot] += 1
    return movers, counts, returns


@njit(cache=True, fastmath=True, error_model="numpy")
def _associate(tracks: NDArray[Any], count: int, discs: NDArray[Any], found: int) -> int:
    """Move the tracks on, give each disc to the nearest or to a new one, and drop the lost. Give their new count."""
    period, noise = NAVIGATION_PERIOD, (_ACCELERATION * NAVIGATION_PERIOD) ** 2
    for i in range(count):
        each = tracks[i]
        each.trailing_x += _TRAILING * (each.x - each.trailing_x)
        each.trailing_y += _TRAILING * (each.y - each.trailing_y)
        each.x, each.y, each.disc = each.x + period * each.vx, each.y + period * each.vy, -1
        each.place_variance += period * (2 * each.covariance + period * (each.speed_variance + noise / 4))
        each.covariance += period * (each.speed_variance + noise / 2)
        each.speed_variance += noise
    for number in range(found):
        disc, nearest, min_squared = discs[number], count, SAME_THING**2
        for i in range(count):
            squared = (tracks[i].x - disc.x) ** 2 + (tracks[i].y - disc.y) ** 2
            if squared < min_squared and tracks[i].disc < 0:
                nearest, min_squared = i, squared
        if nearest < count:
            _correct(tracks[nearest], disc)
        elif count < len(tracks):
            new, count = tracks[count], count + 1
            new.x, new.y, new.place_variance, new.speed_variance = disc.x, disc.y, disc.variance, _INITIAL_SPEED**2
            new.trailing_x, new.trailing_y = disc.x, disc.y
            new.vx = new.vy = new.covariance = new.credit = new.seen = 0
        else:
            break
        tracks[nearest].disc, tracks[nearest].seen = number, tracks[nearest].seen + 1
    for i in range(count - 1, -1, -1):
        tracks[i].missed = tracks[i].missed + 1 if tracks[i].disc < 0 else 0
        max_missed = min(_MAX_MISSED_BY_MOVER, tracks[i].seen // 2) if tracks[i].credit else _MAX_MISSED
        if tracks[i].missed > max_missed:
            count -= 1
            tracks[i] = tracks[count]
    return count


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _correct(each: Any, disc: Any) -> None:
    """Apply the Kalman update, with one covariance for both axes."""
    total, dx, dy = each.place_variance + disc.variance, disc.x - each.x, disc.y - each.y
    place_gain, speed_gain = each.place_variance / total, each.covariance / total
    each.x, each.y = each.x + place_gain * dx, each.y + place_gain * dy
    each.vx, each.vy = each.vx + speed_gain * dx, each.vy + speed_gain * dy
    each.speed_variance -= speed_gain * each.covariance
    each.covariance *= 1 - place_gain
    each.place_variance *= 1 - place_gain


@njit(cache=True, fastmath=True)
def _walks(each: Any, x: float, y: float) -> bool:
    """Tell whether a track moves like a person, as seen from (x, y)."""
    lead = (each.x - each.trailing_x) ** 2 + (each.y - each.trailing_y) ** 2
    distance = (each.x - x) ** 2 + (each.y - y) ** 2
    at_pace = _SPEEDS[0] ** 2 < each.vx**2 + each.vy**2 < _SPEEDS[1] ** 2
    return bool(at_pace and each.seen >= _MIN_SIGHTINGS and lead > _LEAD_PER_METRE**2 * distance)


@njit(cache=True, fastmath=True, error_model="numpy")
def _seen_through(memory: Memory, robot: int, angles: NDArray[np.float64], x: float, y: float) -> bool:
    """Tell whether an earlier scan's beams passed a place. It takes three, as odometry errs in the heading."""
    for age in _COMPARED:
        if age <= memory.readings[robot]:
            slot = (memory.readings[robot] - age) % _KEPT
            dx, dy = x - memory.poses[robot, slot, 0], y - memory.poses[robot, slot, 1]
            bearing = (np.arctan2(dy, dx) - memory.poses[robot, slot, 2] - angles[0]) % math.tau
            beam = int(bearing / (angles[1] - angles[0]) + 0.5)
            if beam <= len(angles):
                passed = np.float32(math.inf)
                for each in range(beam - 1, beam + 2):
                    passed = min(passed, memory.scans[robot, slot, each - len(angles) if each >= len(angles) else each])
                if math.sqrt(dx * dx + dy * dy) < passed - _SEEN_THROUGH:
                    return True
    return False
