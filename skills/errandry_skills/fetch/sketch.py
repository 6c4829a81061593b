"""The robot's own map and scan, for videos and records."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from errandry.maps import GridMap
from errandry.navigation import Pose2, Scan

_UNKNOWN, _FREE, _OCCUPIED = (176, 182, 190), (255, 255, 255), (30, 34, 44)


def draw_map(grid: GridMap, path: Sequence[Pose2], mug: Pose2 | None) -> Image.Image:
    """Draw one pixel for each cell, with the path, the robot at its end, and the mug where it is believed to be."""
    pixels = np.select([grid.free[..., None], grid.occupied[..., None]], [_FREE, _OCCUPIED], np.array(_UNKNOWN))
    image = Image.fromarray(pixels[::-1].astype(np.uint8))
    pen = ImageDraw.Draw(image)

    def pixel(place: Pose2) -> tuple[float, float]:
        x, y, _ = grid.origin.relative(place)
        return x / grid.resolution, image.height - y / grid.resolution

    pen.line([pixel(place) for place in path], "#2a6fdb", 2)
    pen.circle(pixel(path[-1]), 5, "#2a6fdb")
    if mug is not None:
        pen.circle(pixel(mug), 4, "#d9362b")
    return image


def describe_scan(scan: Scan) -> dict[str, Any]:
    """Give evenly spread beams in whole centimetres."""
    first, second = scan.angles[:2].tolist()
    ranges = (np.minimum(scan.ranges, scan.reach) * 100).astype(int).tolist()
    return {
        "ranges": ranges,
        "first": round(first, 4),
        "step": round(second - first, 6),
        "reach": int(scan.reach * 100),
    }


def describe_map(grid: GridMap) -> dict[str, Any]:
    """Give a map as a grey PNG, with its lower-left corner and its cells' size."""
    png, shades = io.BytesIO(), np.full(grid.cells.shape, 128, np.uint8)
    shades[grid.free], shades[grid.occupied] = 255, 0
    Image.fromarray(shades[::-1]).save(png, "PNG", compress_level=1)
    return {
        "png": base64.b64encode(png.getvalue()).decode(),
        "x": grid.origin.x,
        "y": grid.origin.y,
        "cell": grid.resolution,
    }
