"""Finding what may be a person in one scan: a run of returns that fits a disc and stands out from what is behind."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

MOVER_RADIUS = 0.3
SIGHT = 5.5

DISC = np.dtype(
    [*((name, np.float32) for name in ("x", "y", "variance")), *((name, np.int32) for name in ("first", "last"))]
)
"""A centre (m) with its variance along each axis (m²), and its beams, which may count past either end of the scan."""

_OCCLUDING = 0.35
"""A neighbouring return that is this much nearer belongs to something else."""
_SLACK, _MISFIT = 0.06, 0.07
_RANGE_VARIANCE = 0.03**2


@njit(cache=True, fastmath=True, error_model="numpy")
def find_discs(ranges: NDArray[np.float32], rays: NDArray[np.float32], reach: float, discs: NDArray[np.void]) -> int:
    """Fill in `discs`, and count them. `rays` holds the x and the y of evenly spaced unit vectors."""
    beams, count, beam = len(ranges), 0, 0
    spacing = math.hypot(rays[0, 1] - rays[0, 0], rays[1, 1] - rays[1, 0])
    end = beams
    while beam < end and count < len(discs):
        near, before, after = ranges[beam], ranges[beam - 1], ranges[(beam + 1) % beams]
        foremost = not (near - _OCCLUDING < before < near or near - _OCCLUDING < after < near)
        if foremost and 0 < near < min(SIGHT, reach) and _fit(ranges, rays, beam, spacing * near, discs, count):
            end = min(end, discs[count].first + beams)
            beam = discs[count].last
            count += 1
        beam += 1
    return count


@njit(cache=True, fastmath=True, error_model="numpy", inline="always")
def _fit(
    ranges: NDArray[np.float32], rays: NDArray[np.float32], beam: int, pitch: float, discs: NDArray[np.void], slot: int
) -> bool:
    """Fit a disc by Gauss-Newton to the returns around a beam, which lie `pitch` (m) apart. Give whether it holds."""
    beams, depth = len(ranges), ranges[beam] + MOVER_RADIUS
    x, y, gate = depth * rays[0, beam], depth * rays[1, beam], (MOVER_RADIUS + pitch / 2 + _SLACK) ** 2
    first = last = beam
    while first > beam - beams // 4 and _squared(ranges, rays, first - 1, x, y) < gate:
        first -= 1
    while last < beam + beams // 4 and _squared(ranges, rays, (last + 1) % beams, x, y) < gate:
        last += 1
    before, after = ranges[first - 1], ranges[(last + 1) % beams]
    widest = (last - first + 2) * pitch * depth / ranges[beam]
    if max(before, after) < depth + _SLACK or (min(before, after) > depth and widest < 2 * MOVER_RADIUS - _SLACK):
        return False  # part of something wider, or all of something thinner
    aside = min(pitch, 2 * MOVER_RADIUS) ** 2 / 12
    damping, misfit = 0.1, 0.0
    for _ in range(2 if last > first else 0):
        xx, xy, yy, along_x, along_y, misfit = damping, 0.0, damping, 0.0, 0.0, 0.0
        for each in range(first, last + 1):
            i = each - beams if each >= beams else each
            dx, dy = ranges[i] * rays[0, i] - x, ranges[i] * rays[1, i] - y
            distance = math.sqrt(dx * dx + dy * dy) + 1e-6
            dx, dy, error = dx / distance, dy / distance, distance - MOVER_RADIUS
            xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
            along_x, along_y = along_x + dx * error, along_y + dy * error
            misfit += error * error
        determinant = xx * yy - xy * xy
        x, y = x + (yy * along_x - xy * along_y) / determinant, y + (xx * along_y - xy * along_x) / determinant
    disc = discs[slot]
    disc.x, disc.y, disc.first, disc.last = x, y, first, last
    disc.variance = _RANGE_VARIANCE + (aside if last == first else 0.0)
    return misfit <= _MISFIT**2 * (last - first + 1)


@njit(cache=True, fastmath=True, inline="always")
def _squared(ranges: NDArray[np.float32], rays: NDArray[np.float32], beam: int, x: float, y: float) -> float:
    return float((ranges[beam] * rays[0, beam] - x) ** 2 + (ranges[beam] * rays[1, beam] - y) ** 2)
