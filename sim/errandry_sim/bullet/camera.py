"""Pictures of a world, and the view in its window."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from errandry_sim.bullet.client import Client

FIELD_OF_VIEW = 38.0
"""Degrees, top to bottom."""
WINDOW_ZOOM = 0.6
"""The window has a wider lens, so its camera stands this much closer."""
NEAREST, FARTHEST = 0.1, 30.0
SUN = (-2.0, -2.5, 8.0)
"""Where the light is, in metres from what the camera looks at."""
SUN_FIELD = 11.0
"""Degrees of the sun's view for each metre of the camera's distance."""
SHADOW_BIAS = 0.002
"""For each square metre of the camera's distance, as the sun's pixels grow with it."""
SHADE = (0.76, 0.78, 0.84)


class CameraView(NamedTuple):
    """A camera's place on a sphere round its target. Degrees; at a yaw of 0 it looks along +y."""

    target: tuple[float, float, float]
    distance: float
    yaw: float
    pitch: float


class Camera(NamedTuple):
    """OpenGL's two matrices, as PyBullet gives them."""

    view: Sequence[float]
    projection: Sequence[float]

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The matrix that takes a row vector from the world to clip space."""
        view, projection = np.array(self, np.float64).reshape(2, 4, 4)
        return np.asarray(view @ projection, np.float64)

    def shoot(self, client: Client, width: int, height: int) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
        """Render colours, and depths from -1 to 1."""
        pixels, depth = client.getCameraImage(
            width,
            height,
            *self,
            lightDirection=SUN,
            lightAmbientCoeff=0.7,
            lightDiffuseCoeff=0.36,
            lightSpecularCoeff=0.03,
            renderer=client.ER_TINY_RENDERER,
            flags=client.ER_NO_SEGMENTATION_MASK,
        )[2:4]
        colours = np.asarray(pixels, dtype=np.uint8).reshape(height, width, 4)[..., :3]
        return colours, 2 * np.asarray(depth, dtype=np.float64).reshape(height, width) - 1


def render(client: Client, view: CameraView, width: int, height: int) -> NDArray[np.uint8]:
    """Draw the world in software as RGB, shaped (height, width, 3).

    TinyRenderer's own shadows cover only the origin's surroundings, so these come from a second, depth-only picture:
    a point is in shadow if the sun sees something nearer in its direction.
    """
    eye = Camera(
        client.computeViewMatrixFromYawPitchRoll(view.target, view.distance, view.yaw, view.pitch, 0, 2),
        client.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, NEAREST, FARTHEST),
    )
    sun_distance = math.hypot(*SUN)
    sun = Camera(
        client.computeViewMatrix(np.add(view.target, SUN).tolist(), view.target, (0, 1, 0)),
        client.computeProjectionMatrixFOV(SUN_FIELD * view.distance, 1, sun_distance / 2, sun_distance * 2),
    )
    colours, depth = eye.shoot(client, width, height)
    _, sun_depth = sun.shoot(client, width, width)

    rows, columns = np.indices(depth.shape)
    seen = np.stack([2 * columns / width - 1, 1 - 2 * (rows + 1) / height, depth, np.ones_like(depth)], axis=-1)
    lit = seen @ (np.linalg.inv(eye.matrix) @ sun.matrix)
    x, y, z = np.moveaxis(lit[..., :3] / lit[..., 3:], -1, 0)
    column, row = (np.clip(np.rint(each * width / 2), 0, width - 1).astype(int) for each in (1 + x, 1 - y - 2 / width))
    shaded = (np.maximum(abs(x), abs(y)) < 1) & (z > sun_depth[row, column] + SHADOW_BIAS * view.distance**2)
    return np.where(shaded[..., None], colours * SHADE, colours).astype(np.uint8)


def show(client: Client, view: CameraView) -> None:
    """Point the window's camera."""
    client.resetDebugVisualizerCamera(WINDOW_ZOOM * view.distance, view.yaw, view.pitch, view.target)
