"""A small picture of the robot's own map."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from errandry.maps import GridMap
from errandry.navigation import Pose2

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
