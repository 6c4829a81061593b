"""Cues for a local policy: how near a fan of manoeuvres would come to movers and to fixed things.

A network is slow to learn this geometry from raw scans, and quick to learn what to do about it.
"""

from typing import Any

import numpy as np
from gymnasium.vector import VectorWrapper
from numba import njit
from numpy.typing import NDArray

from errandry_learners.navigation.observations import BEAMS, BEARINGS, REACH
from errandry_sim.buildings.episodes import LIMITS
from errandry_skills.navigation.discs import MOVER_RADIUS
from errandry_skills.navigation.tracks import Memory, track

_FANS = {
    1.0: (0, 0.25, -0.25, 0.55, -0.55, 0.9, -0.9, 1.4, -1.4, 2.1, -2.1),
    0.4: (0, 0.4, -0.4, 0.9, -0.9, 1.7, -1.7),
    0.0: (0,),
    -0.4: (0, 0.9, -0.9),
    -1.0: (0, 0.4, -0.4, 0.9, -0.9, 1.4, -1.4, 2.1, -2.1),
    0.7: (0,),
}
"""Speeds (m/s), each with the turns (rad) that are made on the way."""
SPEEDS, TURNS = np.array([(speed, turn) for speed, turns in _FANS.items() for turn in turns], np.float32).T.copy()
MANOEUVRES, RISKS, _LISTED = len(SPEEDS), 3, 4
CUES = RISKS * MANOEUVRES + 4 * _LISTED

_PERIOD, _STEERING, _HALF = np.array([0.2, 3.0, 0.5], np.float32)
_SOON, _LATER = 5, 13
"""In periods."""
_TOP_TURN, _SPEED_STEP, _TURN_STEP = np.array(
    [LIMITS.turn, LIMITS.acceleration * _PERIOD, LIMITS.turn_acceleration * _PERIOD], np.float32
)
FIRST_ACTIONS = np.stack([SPEEDS / LIMITS.speed, (_STEERING * TURNS / _TOP_TURN).clip(-1, 1)], 1)
_RADIUS = LIMITS.radius
_FIXED_GAP, _MOVER_GAP = 0.3, 0.8
"""Wider gaps (m) all look alike."""
_RAYS = np.array([np.cos(BEARINGS), np.sin(BEARINGS)], np.float32)


@njit(cache=True, fastmath=True, error_model="numpy")
def with_cues(
    observations: NDArray[np.float32],
    movers: NDArray[np.float32],
    counts: NDArray[np.int64],
    returns: NDArray[np.bool_],
) -> NDArray[np.float32]:
    """Extend observations, given what `track` found.

    For each manoeuvre come its least gap to fixed things in 1 s, to movers in 1 s, and to movers in the 1.6 s after.
    Then come the nearest movers. Each cue is 0 when there is nothing to mind.
    """
    width = observations.shape[1]
    extended = np.zeros((len(observations), width + CUES), np.float32)
    extended[:, :width] = observations
    xs, ys = np.empty((_LATER, MANOEUVRES), np.float32), np.empty((_LATER, MANOEUVRES), np.float32)
    motion, least = np.empty((3, MANOEUVRES), np.float32), np.empty((3, MANOEUVRES), np.float32)
    for robot in range(len(observations)):
        _drive(observations[robot, BEAMS + 2], observations[robot, BEAMS + 3], motion, xs, ys)
        least[:] = REACH
        for beam in range(BEAMS):
            far = observations[robot, beam]
            if far < _SOON * _PERIOD + _RADIUS + _FIXED_GAP and not returns[robot, beam]:
                for step in range(_SOON):
                    _approach(least, 0, xs, ys, step, far * _RAYS[0, beam], far * _RAYS[1, beam])
        for mover in range(counts[robot]):
            for step in range(_LATER):
                time = np.float32(step + 1) * _PERIOD
                x = movers[robot, mover, 0] + time * movers[robot, mover, 2]
                y = movers[robot, mover, 1] + time * movers[robot, mover, 3]
                _approach(least, 1 + (step >= _SOON), xs, ys, step, x, y)
        for kind in range(RISKS):
            gap, radii = (_MOVER_GAP, _RADIUS + MOVER_RADIUS) if kind else (_FIXED_GAP, _RADIUS)
            for i in range(MANOEUVRES):
                extended[robot, width + kind * MANOEUVRES + i] = max(1 - (np.sqrt(least[kind, i]) - radii) / gap, 0)
        _list_nearest(movers[robot, : counts[robot]], extended[robot, width + RISKS * MANOEUVRES :])
    return extended


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _drive(
    speed: Any, turn: Any, motion: NDArray[np.float32], xs: NDArray[np.float32], ys: NDArray[np.float32]
) -> None:
    """Fill in where each manoeuvre is after each period. `motion` is room for their speeds, turn rates and headings."""
    motion[0], motion[1], motion[2] = speed, turn, 0
    moves = np.zeros((2, MANOEUVRES), np.float32)
    for step in range(_LATER):
        for i in range(MANOEUVRES):
            wanted = min(max(_STEERING * (TURNS[i] - motion[2, i]), -_TOP_TURN), _TOP_TURN)
            faster = min(max(SPEEDS[i] - motion[0, i], -_SPEED_STEP), _SPEED_STEP)
            sharper = min(max(wanted - motion[1, i], -_TURN_STEP), _TURN_STEP)
            driven, turned = (motion[0, i] + _HALF * faster) * _PERIOD, (motion[1, i] + _HALF * sharper) * _PERIOD
            cos, sin = _direction(motion[2, i] + _HALF * turned)
            motion[0, i] += faster
            motion[1, i] += sharper
            motion[2, i] += turned
            moves[0, i], moves[1, i] = moves[0, i] + driven * cos, moves[1, i] + driven * sin
            xs[step, i], ys[step, i] = moves[0, i], moves[1, i]


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _direction(angle: Any) -> tuple[Any, Any]:
    """Give the cosine and sine from the tangent of half the angle, by its Padé form. Unlike libm's, this vectorises."""
    half = _HALF * angle
    numerator, denominator = half * (np.float32(15) - half * half), np.float32(15) - np.float32(6) * half * half
    total = numerator * numerator + denominator * denominator
    return (denominator * denominator - numerator * numerator) / total, (numerator + numerator) * denominator / total


@njit(cache=True, fastmath=True, inline="always")
def _approach(
    least: NDArray[np.float32], kind: int, xs: NDArray[np.float32], ys: NDArray[np.float32], step: int, x: Any, y: Any
) -> None:
    for i in range(MANOEUVRES):
        dx, dy = xs[step, i] - x, ys[step, i] - y
        least[kind, i] = min(least[kind, i], dx * dx + dy * dy)


@njit(cache=True, fastmath=True, error_model="numpy")
def _list_nearest(movers: NDArray[np.float32], cues: NDArray[np.float32]) -> None:
    """Write the nearest movers' directions and velocities, fading with their distance."""
    for mover in range(len(movers)):
        squared, rank = movers[mover, 0] ** 2 + movers[mover, 1] ** 2, 0
        for other in range(len(movers)):
            rank += movers[other, 0] ** 2 + movers[other, 1] ** 2 < squared
        if rank < _LISTED:
            for column in range(4):
                cues[4 * rank + column] = 3 * movers[mover, column] / (2 + squared)


class Foreseeing(VectorWrapper):
    """Adds the cues to a `NavigationEnv`, from its scans and odometry. A final observation keeps the last step's."""

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """Start every robot anew."""
        observations, info = self.env.reset(seed=seed, options=options)
        self._memory = Memory.blank(self.num_envs, BEAMS)
        return self._extend(observations, info), info

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Step every robot."""
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._memory.readings[info["_final_obs"]] = 0
        self._latest[:, : BEAMS + 4] = info["final_obs"]
        info["final_obs"] = self._latest
        return self._extend(observations, info), rewards, terminated, truncated, info

    def _extend(self, observations: NDArray[np.float32], info: dict[str, Any]) -> NDArray[np.float32]:
        found = track(self._memory, info["odometry"], observations[:, :BEAMS].copy(), BEARINGS, REACH)
        self._latest = with_cues(observations, *found)
        return self._latest.copy()
