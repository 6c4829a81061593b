"""The base class of the scenes in PyBullet."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from errandry.scene import Simulation
from errandry_sim.bullet.camera import CameraView, render, show
from errandry_sim.bullet.client import Client


class PhysicalWorld(Simulation):
    """A scene in a physics server of its own. A subclass builds it, and gives `advance` and `view`."""

    UNSAVED: tuple[str, ...] = ("_gui",)

    def __init__(self, gui: bool) -> None:
        self._gui = gui
        self.client = Client(gui)

    @abstractmethod
    def advance(self) -> None:
        """Work the scene's mechanisms, and step the physics for one control tick."""

    @abstractmethod
    def view(self) -> CameraView:
        """Say where the camera is now."""

    def step(self) -> None:
        """Advance the world by one control tick, and let the window's camera follow."""
        self.advance()
        if self._gui:
            show(self.client, self.view())

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        """Render the scene from the camera."""
        return render(self.client, self.view(), width, height)

    def take_commands(self) -> bytes:
        """Give the physics commands since the last call."""
        return self.client.take_commands()

    def repeat_commands(self, commands: bytes) -> None:
        """Give the physics the same commands again."""
        self.client.repeat_commands(commands)

    def close(self) -> None:
        """Free the physics server."""
        self.client.close()
