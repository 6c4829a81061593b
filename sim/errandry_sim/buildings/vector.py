"""Many point-goal episodes at once, as a Gymnasium vector environment."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from errandry.errors import InputError
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits
from errandry_sim.buildings.batch_kernels import ROBOT, STATE, BatchSettings, advance
from errandry_sim.buildings.crowd import COLUMNS
from errandry_sim.buildings.episodes import LIMITS, SECONDS
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.pool import Pool, prepare
from errandry_sim.buildings.sensing import Sensing
from errandry_sim.buildings.sensors import bearings, spreads
from errandry_sim.buildings.worlds import BUILDING, World

WAYPOINT = 2.0
END_REWARD = 10.0

_NO_ACTIONS = np.empty((0, 2), np.float32)


def compiled_settings(
    limits: BaseLimits, sensing: Sensing, seconds: float = SECONDS, waypoint: float | None = None
) -> tuple[BatchSettings, Reals]:
    """Give the settings, and the beams as unit vectors, as the compiled loop takes them."""
    radius, speed, turn, acceleration, turn_acceleration = map(float, astuple(limits))
    base = radius, speed, turn, acceleration, turn_acceleration
    senses = float(sensing.reach), float(sensing.range_noise), spreads(sensing)
    terms = round(seconds / NAVIGATION_PERIOD), float(waypoint or WAYPOINT), waypoint is not None
    angles = bearings(sensing)
    return BatchSettings(*base, *senses, *terms), np.array([np.cos(angles), np.sin(angles)], np.float32)


class NavigationEnv(VectorEnv[Reals, Reals, NDArray[Any]]):
    """A vector environment of robots that each start anew, in the same step, in a task drawn from a pool.

    An action is the speed and the turn rate, as shares from -1 to 1 of the base's limits. An observation is the scan
    (m), the goal in the base's frame by odometry (m), and the velocity (m/s, rad/s). With a `waypoint`, the point that
    many metres ahead on the true route takes the goal's place. The reward is the progress along that route (m), and
    `END_REWARD` more for success or less for a collision.

    `pool` is how many floors to lay out from `first_seed` on, or another environment's `pool`.
    """

    def __init__(
        self,
        num_envs: int,
        worlds: Sequence[World] = (BUILDING,),
        pool: int | Pool = 256,
        waypoint: float | None = None,
        seconds: float = SECONDS,
        sensing: Sensing | None = None,
        first_seed: int = 0,
    ) -> None:
        if not (num_envs > 0 and 0 < seconds < math.inf and (waypoint is None or waypoint > 0)):
            raise InputError("the number of environments, their seconds and any waypoint must be above 0")
        sensing = sensing or Sensing()
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.SAME_STEP}
        self.pool = pool if isinstance(pool, Pool) else prepare(worlds, range(first_seed, first_seed + pool))
        self.robots = np.zeros(num_envs, ROBOT)
        self.crowds = np.zeros((num_envs, self.pool.tasks["people"].max(), COLUMNS), np.float32)

        self._settings, self._bearings = compiled_settings(LIMITS, sensing, seconds, waypoint)
        self._started = False

        max_ranges = [sensing.reach] * sensing.beams
        high = np.array([*max_ranges, np.inf, np.inf, self._settings.speed, self._settings.turn], np.float32)
        low = np.where(np.arange(len(high)) < sensing.beams, 0, -high)
        self.single_observation_space, self.single_action_space = Box(low, high), Box(-1, 1, (2,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Reals, dict[str, Any]]:
        """Start every robot anew."""
        super().reset(seed=seed)
        seen, states, _ = self._advance(_NO_ACTIONS)
        self._started = True
        return seen[0], self._named(states[0])

    def step(self, actions: Reals) -> tuple[Reals, Reals, NDArray[np.bool_], NDArray[np.bool_], dict[str, Any]]:
        """Hold each robot's action for `NAVIGATION_PERIOD`."""
        if not self._started:
            raise ResetNeeded("call reset before step")
        actions = np.ascontiguousarray(actions, np.float32)
        if actions.shape != (self.num_envs, 2) or not np.isfinite(actions).all():
            raise ValueError(f"actions must be finite and of shape ({self.num_envs}, 2); these are {actions.shape}")
        seen, states, results = self._advance(actions)
        (progress, gap, spl, world), (success, collision, truncated) = results[:4], results[4:] > 0
        terminated = success | collision
        info = self._named(states[0])
        info.update(progress=progress, gap=gap, spl=spl, world=world.astype(int), success=success, collision=collision)
        info.update(final_obs=seen[1], final_state=states[1], _final_obs=terminated | truncated)
        return seen[0], progress + END_REWARD * (results[4] - results[5]), terminated, truncated, info

    def _advance(self, actions: Reals) -> tuple[Reals, Reals, Reals]:
        return advance(self.robots, self.crowds, actions, self.pool, self._settings, self._bearings, self.np_random)

    def _named(self, states: Reals) -> dict[str, Any]:
        named = {name: states[:, where] for name, where in STATE.items()}
        return {"state": states, **named, "odometry": self.robots["odometry"].copy()}
