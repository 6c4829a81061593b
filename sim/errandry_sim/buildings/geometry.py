"""Rays and distances among boxes and discs, in the precision of the arrays that hold them.

A box is a row of x_min, y_min, x_max and y_max. A disc is a row that begins with x, y and its radius.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Reals = NDArray[np.floating[Any]]

_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-20)


@njit(cache=True, fastmath=True, error_model="numpy")
def aim(rays: Reals, bearings: Reals, cos: Any, sin: Any) -> None:
    """Turn unit vectors [2, beams] by a heading. The four rows of `rays` get x, y, 1/x and 1/y."""
    for beam in range(rays.shape[1]):
        rays[0, beam] = cos * bearings[0, beam] - sin * bearings[1, beam]
        rays[1, beam] = sin * bearings[0, beam] + cos * bearings[1, beam]
    for axis in range(2):
        for beam in range(rays.shape[1]):
            rays[axis + 2, beam] = _ONE / (rays[axis, beam] if abs(rays[axis, beam]) > _TINY else _TINY)


@njit(cache=True, fastmath=True, error_model="numpy")
def cast_at_boxes(ranges: Reals, rays: Reals, boxes: Reals, x: Any, y: Any, reach: Any) -> None:
    """Shorten each range to where its ray enters a box. Beams are innermost, so that they fill vector registers."""
    for box in range(len(boxes)):
        left, below, right, above = boxes[box, 0] - x, boxes[box, 1] - y, boxes[box, 2] - x, boxes[box, 3] - y
        if max(left, -right, _ZERO) ** 2 + max(below, -above, _ZERO) ** 2 < reach * reach:
            for beam in range(len(ranges)):
                a, b, c, d = left * rays[2, beam], right * rays[2, beam], below * rays[3, beam], above * rays[3, beam]
                enters, leaves = max(min(a, b), min(c, d), _ZERO), min(max(a, b), max(c, d), ranges[beam])
                ranges[beam] = enters if enters < leaves else ranges[beam]


@njit(cache=True, fastmath=True, error_model="numpy")
def cast_at_discs(ranges: Reals, rays: Reals, discs: Reals, x: Any, y: Any, reach: Any) -> None:
    """Shorten each range to where its ray enters a disc."""
    for disc in range(len(discs)):
        dx, dy, radius = discs[disc, 0] - x, discs[disc, 1] - y, discs[disc, 2]
        if dx * dx + dy * dy < (reach + radius) ** 2:
            for beam in range(len(ranges)):
                along, across = dx * rays[0, beam] + dy * rays[1, beam], dx * rays[1, beam] - dy * rays[0, beam]
                inside = radius * radius - across * across
                enters = max(along - np.sqrt(abs(inside)), _ZERO)
                ranges[beam] = enters if (inside > _ZERO) & (along > _ZERO) & (enters < ranges[beam]) else ranges[beam]


@njit(cache=True, fastmath=True)
def to_boxes(boxes: Reals, x: Any, y: Any, limit: Any) -> float:
    """Measure the distance to the nearest box, up to `limit`. It is 0 inside one."""
    min_squared = limit * limit
    for box in range(len(boxes)):
        dx, dy = max(boxes[box, 0] - x, x - boxes[box, 2], _ZERO), max(boxes[box, 1] - y, y - boxes[box, 3], _ZERO)
        min_squared = min(min_squared, dx * dx + dy * dy)
    return math.sqrt(min_squared)


@njit(cache=True, fastmath=True)
def to_discs(discs: Reals, x: Any, y: Any, limit: Any) -> float:
    """Measure the distance to the nearest disc's rim, up to `limit`. It is negative inside one."""
    for disc in range(len(discs)):
        dx, dy, radius = discs[disc, 0] - x, discs[disc, 1] - y, discs[disc, 2]
        if dx * dx + dy * dy < (limit + radius) * (limit + radius):
            limit = min(limit, np.sqrt(dx * dx + dy * dy) - radius)
    return float(limit)


@njit(cache=True)
def cover(solid: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Cut the solid cells [iy, ix] of a grid into few boxes, measured in cells."""
    left = solid.copy()
    boxes: list[int] = []
    for iy in range(left.shape[0]):
        for ix in range(left.shape[1]):
            if left[iy, ix]:
                (height, width), (slim, tall) = _grow(left[iy:, ix:]), _grow(left[iy:, ix:].T)
                if slim * tall > height * width:
                    height, width = tall, slim
                left[iy : iy + height, ix : ix + width] = False
                boxes.extend([ix, iy, ix + width, iy + height])
    return np.array(boxes).reshape(-1, 4)


@njit(cache=True)
def _grow(solid: NDArray[np.bool_]) -> tuple[int, int]:
    """Take the run of solid cells that begins the first row, and count the rows that share it. Give rows and run."""
    rows = run = 1
    while run < solid.shape[1] and solid[0, run]:
        run += 1
    while rows < solid.shape[0] and solid[rows, :run].all():
        rows += 1
    return rows, run
