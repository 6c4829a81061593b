"""Rectangles on the floor, and the lattice that generated buildings are drawn on."""

import random

from errandry.scene import Area

STEP = 0.05
"""Every side in a generated building lies on a multiple of this (m), so that a grid holds it exactly."""

_TOUCH = 1e-6


def draw(rng: random.Random, low: float, high: float) -> float:
    """Draw a multiple of `STEP` between two others."""
    return rng.randint(round(low / STEP), round(high / STEP)) * STEP


def spanning(x1: float, y1: float, x2: float, y2: float) -> Area:
    """Make the rectangle with these opposite corners."""
    return Area(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))


def grown(area: Area, margin: float) -> Area:
    """Move every side outwards."""
    return Area(area.x_min - margin, area.y_min - margin, area.x_max + margin, area.y_max + margin)


def overlap(a: Area, b: Area) -> bool:
    """Whether two rectangles share more than an edge."""
    in_x = a.x_min + _TOUCH < b.x_max and b.x_min + _TOUCH < a.x_max
    in_y = a.y_min + _TOUCH < b.y_max and b.y_min + _TOUCH < a.y_max
    return in_x and in_y
