"""Noisy sightings of the things in a scene."""

import random
import zlib
from collections.abc import Callable

import numpy as np

from errandry.hardware import Pose

NOISE = 0.002
"""The standard deviation of each coordinate, in metres, and of each angle, in radians."""
_DRAWS = 16381
"""A prime, so that a thing's noise does not repeat for this many ticks."""


class SimTracker:
    """A tracker of true poses plus noise, which depends on the seed, tick and name, not on how often it is read."""

    UNSAVED = ("_noise",)

    def __init__(self, true_pose: Callable[[str], Pose], colour: Callable[[str], str], seed: int) -> None:
        self._true_pose = true_pose
        self._colour = colour
        rng = np.random.default_rng(random.Random(f"tracker {seed}").getrandbits(64))
        self._noise: list[float] = rng.normal(0, NOISE, _DRAWS + len(Pose._fields)).tolist()
        self._seen: dict[str, Pose] = {}
        self._tick = 0

    def step(self) -> None:
        """Move on to the next tick."""
        self._tick += 1
        self._seen.clear()

    def pose(self, name: str) -> Pose:
        seen = self._seen.get(name)
        if seen is None:
            x, y, z, roll, pitch, yaw = self._true_pose(name)
            first = (zlib.crc32(name.encode()) + 6 * self._tick) % _DRAWS
            dx, dy, dz, droll, dpitch, dyaw = self._noise[first : first + 6]
            seen = self._seen[name] = Pose(x + dx, y + dy, z + dz, roll + droll, pitch + dpitch, yaw + dyaw)
        return seen

    def colour(self, name: str) -> str:
        return self._colour(name)
