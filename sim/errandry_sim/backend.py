"""The `pybullet` backend: the robot's hardware is a scene's simulation."""

import os
import sys

from errandry.backends.base import Setup
from errandry.backends.robot import RobotBackend
from errandry.errors import InputError
from errandry.scene import Simulation


class SimulatedBackend(RobotBackend):
    """The backend that steps a scene's simulation."""

    simulation: Simulation

    def __init__(self, setup: Setup) -> None:
        if setup.scene is None:
            raise InputError("the pybullet backend needs a `scene` in the mission's `world`; try bare or model")
        if setup.gui and sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise InputError("--gui needs a screen, and DISPLAY is not set; --video FILE works without one")
        self.simulation = setup.scene.simulate(setup.seed, setup.gui)
        try:
            super().__init__(setup, self.simulation.hardware)
        except BaseException:
            self.simulation.close()
            raise
        self.simulated_parts = [self.simulation, self.robot]

    def advance(self) -> None:
        """Step the physics by one control period."""
        self.simulation.step()
