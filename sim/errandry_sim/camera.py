"""Pictures of a world, and the view in its window."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from errandry_sim.physics import Client

FIELD_OF_VIEW = 38.0
"""Degrees, top to bottom."""
NEAREST, FARTHEST = 0.1, 30.0
SUN = (-2.0, -3.0, 6.0)
"""The direction from which the light comes."""


class View(NamedTuple):
    """A camera on a sphere round its target. Degrees; at a yaw of 0 it looks along +y."""

    target: tuple[float, float, float]
    distance: float
    yaw: float
    pitch: float


def render(client: Client, view: View, width: int, height: int) -> NDArray[np.uint8]:
    """Draw the world in software as RGB, shaped (height, width, 3)."""
    pixels = client.getCameraImage(
        width,
        height,
        client.computeViewMatrixFromYawPitchRoll(view.target, view.distance, view.yaw, view.pitch, 0, 2),
        client.computeProjectionMatrixFOV(FIELD_OF_VIEW, width / height, NEAREST, FARTHEST),
        lightDirection=SUN,
        lightAmbientCoeff=0.62,
        lightDiffuseCoeff=0.45,
        lightSpecularCoeff=0.03,
        renderer=client.ER_TINY_RENDERER,
        flags=client.ER_NO_SEGMENTATION_MASK,
    )[2]
    return np.ascontiguousarray(np.asarray(pixels, dtype=np.uint8).reshape(height, width, 4)[:, :, :3])


def show(client: Client, view: View) -> None:
    """Point the window's camera."""
    client.resetDebugVisualizerCamera(view.distance, view.yaw, view.pitch, view.target)
