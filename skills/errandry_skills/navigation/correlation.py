"""Exhaustive search for a cloud's pose in another, for when the guess is too poor for ICP. Metres and radians."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import Pose2
from errandry_skills.navigation.clouds import Array

_CELL = 0.1
_BLUR = np.exp(-0.5 * (np.arange(-2, 3) / 1.3) ** 2)
_TURN_STEP = 0.02
_SIGHT = 12.0
"""Points further away move too much between two of the headings tried."""
_SAME_PEAK = 0.5


class Peak(NamedTuple):
    """The best pose, its score from 0 to 1, and the best score of any place that is not beside it."""

    pose: Pose2
    score: float
    rival: float


def correlate(reference: Array, cloud: Array, guess: Pose2, shift: float, turn: float) -> Peak:
    """Score every pose within `shift` and `turn` of a guess, by how near the cloud then lies to the reference."""
    points = cloud[:, 0] + 1j * cloud[:, 1]
    points = points[np.abs(points) < _SIGHT]
    if not len(points):
        return Peak(guess, 0.0, 0.0)
    steps, turns = math.ceil(shift / _CELL), math.ceil(turn / _TURN_STEP)
    half = math.ceil(np.abs(points).max() / _CELL) + steps + len(_BLUR)
    cells = np.rint((reference[:, :2] - guess[:2]) / _CELL).astype(np.int64)
    field = _nearness(cells[np.abs(cells).max(axis=1) <= half - len(_BLUR)] + half, 2 * half + 1)
    yaws = guess.yaw + _TURN_STEP * np.arange(-turns, turns + 1)
    turned = np.exp(1j * yaws)[:, None] * points / _CELL
    columns, rows = (np.rint(part).astype(np.int64) + half - steps for part in (turned.real, turned.imag))
    scores = _slide(field, rows, columns, 2 * steps + 1) / len(points)
    heading, row, column = map(int, np.unravel_index(scores.argmax(), scores.shape))
    pose = Pose2(guess.x + (column - steps) * _CELL, guess.y + (row - steps) * _CELL, float(yaws[heading]))
    places = scores.max(axis=0)
    best, beside = float(places[row, column]), round(_SAME_PEAK / _CELL)
    places[max(row - beside, 0) : row + beside + 1, max(column - beside, 0) : column + beside + 1] = 0
    return Peak(pose, best, float(places.max()))


@njit(cache=True)
def _nearness(cells: NDArray[np.int64], size: int) -> NDArray[np.float32]:
    """Draw a field that is 1 at each (column, row) given, and falls off as a Gaussian."""
    field = np.zeros((size, size), np.float32)
    for i in range(len(cells)):
        for a in range(len(_BLUR)):
            for b in range(len(_BLUR)):
                row, column = cells[i, 1] + a - len(_BLUR) // 2, cells[i, 0] + b - len(_BLUR) // 2
                field[row, column] = max(field[row, column], _BLUR[a] * _BLUR[b])
    return field


@njit(cache=True)
def _slide(
    field: NDArray[np.float32], rows: NDArray[np.int64], columns: NDArray[np.int64], width: int
) -> NDArray[np.float32]:
    """For each heading, add up the windows of the field whose corners are at the points."""
    scores = np.zeros((len(rows), width, width), np.float32)
    for heading in range(len(rows)):
        for point in range(rows.shape[1]):
            for a in range(width):
                total, window = scores[heading, a], field[rows[heading, point] + a, columns[heading, point] :]
                for b in range(width):
                    total[b] += window[b]
    return scores
