"""The robots' side of a skill, from sensors alone: what the policy is shown, and when a call has ended."""

import math

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.fleet import Docking, Flags, Readings, Rows, frame, pairs
from errandry_sim.scenes.errand_2d.options import TARGETS

SKILL_SECONDS = {"go_to": 30.0, "search": 10.0, "dock": 15.0}
SKILLS = tuple(SKILL_SECONDS)
GO_TO, SEARCH, DOCK, NO_SKILL = range(len(SKILLS) + 1)
CUES = 4 + 2 * len(ROOMS)
ARRIVAL = 0.8
"""Metres from a room's rough coordinates, by odometry."""
SURELY_DOCKED = Docking(distance=0.55, bearing=0.17)
"""Stricter than the referee, by a margin for the detector's noise."""

_SMOOTHING, _JUMP = 0.3, 0.2
"""A detection moves the estimate by this share of the difference, or replaces one that is this far off (m)."""
_ROOM_SCALE = 5.0


class Pilots:
    """The skill call that each robot of a fleet is making, a row each. Places are x + iy in the odometry's frame.

    Attributes:
        estimates: Where each target was seen, or NaN.
        winding: The net turn since the start (rad). The odometry's heading error grows with it.
    """

    def __init__(self, readings: Readings) -> None:
        self.readings, count = readings, len(readings.ranges)
        self.skill, self.room, self.target, self.steps, self.max_steps = np.zeros((5, count), int)
        self.estimates, self.winding = np.full((count, len(TARGETS)), np.nan, complex), np.zeros(count)
        self._all = np.arange(count)

    def restart(self, rows: Rows) -> None:
        """Forget an errand."""
        self.estimates[rows], self.winding[rows], self.target[rows], self.steps[rows] = np.nan, 0, 0, 0

    def begin(self, row: int, skill: str, room: str | None = None, target: str | None = None) -> None:
        """Start a call."""
        self.skill[row], self.steps[row] = SKILLS.index(skill), 0
        self.max_steps[row] = round(SKILL_SECONDS[skill] / NAVIGATION_PERIOD)
        if room:
            self.room[row] = ROOMS.index(room)
        if target:
            self.target[row] = TARGETS.index(target)

    def observe(self) -> None:
        """Take in the readings that follow a step."""
        place, heading = frame(self.readings.odometry)
        detected = place + heading * self.readings.detections
        change = detected - self.estimates
        blended = np.where(abs(change) < _JUMP, self.estimates + _SMOOTHING * change, detected)
        self.estimates = np.where(np.isnan(detected), self.estimates, blended)
        self.winding += self.readings.velocity[:, 1] * NAVIGATION_PERIOD
        self.steps += 1

    def observations(self) -> NDArray[np.float32]:
        """Give the scan, the goal, the velocity, the `CUES`, and the skill as one-hot columns."""
        goal, rooms = self._aims()
        cues = self._in_view(), self.target, np.tanh(self.winding / math.pi), self.steps / self.max_steps
        columns = self.readings.ranges, pairs(goal[:, None]), self.readings.velocity, np.transpose(cues)
        chosen = self.skill[:, None] == np.arange(len(SKILLS))
        return np.concatenate([*columns, pairs(rooms) / _ROOM_SCALE, chosen], 1, dtype=np.float32)

    def endings(self) -> tuple[Flags, Flags]:
        """Tell which calls have ended, and which of those achieved their aim."""
        goal, _ = self._aims()
        in_view, bumped = self._in_view(), self.readings.bumped
        docked = in_view & SURELY_DOCKED.holds(goal, self.readings.velocity)
        achieved = np.choose(self.skill, [abs(goal) <= ARRIVAL, in_view, docked]) & ~bumped
        return achieved | bumped | (self.steps >= self.max_steps), achieved

    def failure(self, row: int, achieved: bool) -> str:
        """Give the reason why a call that has ended failed, if it did. A search may well find nothing."""
        if self.readings.bumped[row]:
            return "contact"
        return "" if achieved or self.skill[row] == SEARCH else "too_slow"

    def _in_view(self) -> Flags:
        return ~np.isnan(self.readings.detections[self._all, self.target])

    def _aims(self) -> tuple[NDArray[np.complex128], NDArray[np.complex128]]:
        """Give the goal and the rooms in the base's frame. The goal is the room or the target, or 0 if never seen."""
        place, heading = frame(self.readings.odometry)
        rooms, targets = (self.readings.rooms - place) / heading, (self.estimates - place) * heading.conj()
        goal = np.where(self.skill < DOCK, rooms[self._all, self.room], targets[self._all, self.target])
        return np.where(np.isnan(goal), 0, goal), rooms
