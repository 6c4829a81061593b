"""Point-goal episodes with the mobile manipulator in PyBullet, on the same floors and among the same people."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from errandry.navigation import NAVIGATION_PERIOD, Twist
from errandry.scene import Area
from errandry_sim.buildings.building import Block
from errandry_sim.buildings.crowd import PERSON_RADIUS
from errandry_sim.buildings.furnishing import WALL_HEIGHT
from errandry_sim.buildings.interior import add_block
from errandry_sim.buildings.simulator import Simulator
from errandry_sim.bullet.client import Client, facing
from errandry_sim.robots.manipulator import TICK, ManipulatorBody
from errandry_sim.robots.manipulator_sensors import SimLidar

_OUTER_WALL = 0.5
"""How thick the solid round the floor is made (m)."""


@dataclass(eq=False)
class EmbodiedSimulator(Simulator):
    """The simulator in PyBullet: wheels move the base, encoders feed its odometry, and Bullet casts its rays.

    Contact is either Bullet's or that of the 2-D simulator, whichever comes first.
    """

    substeps: ClassVar[int] = round(NAVIGATION_PERIOD / TICK)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._client = client = Client()
        client.load("ground.urdf", fixed=True, rigid=True)
        depth, width = np.multiply(self.floor.solid.shape, self.floor.cell) + _OUTER_WALL
        for box in self.floor.boxes.clip(-_OUTER_WALL, (width, depth, width, depth)).tolist():
            add_block(client, Block(Area(*box), WALL_HEIGHT, "wall"))
        for x, y, radius in self.floor.posts.tolist():
            post = client.createCollisionShape(client.GEOM_CAPSULE, radius=radius, height=WALL_HEIGHT)
            client.createMultiBody(0, post, -1, (x, y, WALL_HEIGHT / 2), useMaximalCoordinates=True)
        flags = client.URDF_USE_IMPLICIT_CYLINDER
        self._bodies = [
            client.load("person.urdf", (x, y, 0), fixed=True, flags=flags, radius=PERSON_RADIUS)
            for x, y in self.walkers()[:, :2].tolist()
        ]
        self._machine = ManipulatorBody(client, self.floor.origin.relative(self.pose))
        self._rays = SimLidar(client, self._machine, self.lidar)

    def move(self, command: Twist, seconds: float) -> tuple[float, float]:
        """Put the people where they have walked to, and run the physics for one tick."""
        for body, (x, y) in zip(self._bodies, self.walkers()[:, :2].tolist(), strict=True):
            self._client.resetBasePositionAndOrientation(body, (x, y, 0), facing(0))
        self._machine.drive(command)
        self._machine.step()
        self.pose = self.floor.origin.compose(self._machine.pose)
        self.velocity = self._machine.velocity()
        return self._machine.rolled()

    def true_ranges(self) -> NDArray[np.float64]:
        """Cast the lidar's beams in the physics world."""
        return self._rays.true_ranges()

    def room(self) -> float:
        """Measure the room round the base, which is none if it bumps into anything."""
        return min(super().room(), 0.0) if self._machine.bumping() else super().room()

    def close(self) -> None:
        """End the physics server."""
        self._client.close()
