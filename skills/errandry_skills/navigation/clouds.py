"""Scans as clouds of points that know which way their surface faces. Metres and radians.

A cloud has a row for each point: x, y, a unit vector out of the surface, and 1 if that vector is a normal measured
from the neighbouring beams or 0 if it only points back at the lidar. The vector tells a wall's two faces apart.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from errandry.navigation import Scan

type Array = NDArray[np.float64]

NEAREST, FURTHEST = 0.05, 30.0
"""Returns outside these ranges are not used."""

_SPACING = 0.06
_HALF_CHORD = 0.15
_MAX_CHORD = 2.5
_FLATNESS = 0.05


def returns(scan: Scan) -> NDArray[np.bool_]:
    """Say which beams met something."""
    return (scan.ranges > NEAREST) & (scan.ranges < min(scan.reach, FURTHEST))


def cloud_of(scan: Scan) -> Array:
    """Give a scan's returns in the lidar's frame, thinned where they crowd."""
    kept = returns(scan)
    ranges, angles = np.asarray(scan.ranges[kept], np.float64), np.asarray(scan.angles[kept], np.float64)
    return _oriented(ranges * np.cos(angles), ranges * np.sin(angles))


def merged(clouds: Sequence[Array], poses: Array) -> Array:
    """Join clouds, each placed at its pose."""
    joined = np.concatenate(clouds)
    x, y, yaw = np.repeat(poses, [len(cloud) for cloud in clouds], axis=0).T
    vectors = joined[:, :4].view(np.complex128)
    vectors *= np.exp(1j * yaw)[:, None]
    joined[:, 0] += x
    joined[:, 1] += y
    return joined


def thinned(cloud: Array, cell: float) -> Array:
    """Keep the first point in each square cell, so that near and far surfaces count alike."""
    x, y = np.floor(cloud[:, :2] / cell).astype(np.int64).T
    return cloud[np.unique((x << 32) + y, return_index=True)[1]]


@njit(cache=True)
def _oriented(x: Array, y: Array) -> Array:
    """Make a cloud. A point on the chord between a beam to either side is flat, and takes the chord's normal."""
    cloud = np.empty((len(x), 5))
    count = 0
    for i in range(len(x)):
        if count and math.hypot(x[i] - cloud[count - 1, 0], y[i] - cloud[count - 1, 1]) < _SPACING:
            continue
        a = b = i
        while a > 0 and math.hypot(x[a] - x[i], y[a] - y[i]) < _HALF_CHORD:
            a -= 1
        while b < len(x) - 1 and math.hypot(x[b] - x[i], y[b] - y[i]) < _HALF_CHORD:
            b += 1
        nx, ny = y[a] - y[b], x[b] - x[a]
        chord = math.hypot(nx, ny)
        off_chord = abs(nx * (x[i] - x[a]) + ny * (y[i] - y[a]))
        flat = a < i < b and _HALF_CHORD < chord < _MAX_CHORD and off_chord < _FLATNESS * chord
        if not flat:
            nx, ny = x[i], y[i]
        scale = -math.copysign(1.0, nx * x[i] + ny * y[i]) / math.hypot(nx, ny)
        cloud[count, 0], cloud[count, 1] = x[i], y[i]
        cloud[count, 2], cloud[count, 3], cloud[count, 4] = nx * scale, ny * scale, flat
        count += 1
    return cloud[:count]
