"""What the scenes of the mobile manipulator share: the building, the robot's body, and its collisions."""

import math
from collections.abc import Mapping

from errandry.navigation import Planar
from errandry.scene import Shape
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.interior import add_building
from errandry_sim.bullet.camera import CameraView
from errandry_sim.bullet.world import PhysicalWorld
from errandry_sim.robots.manipulator import LIMITS, ManipulatorBody
from errandry_sim.robots.manipulator_sensors import SimMobileManipulator

_DRAWN = {"wall": "#3d4756", "furniture": "#8fa5b3", "surface": "#cfa26b"}


class IndoorWorld(PhysicalWorld):
    """The robot in a building. A subclass adds the mugs, and makes the `hardware`."""

    UNSAVED: tuple[str, ...] = (*PhysicalWorld.UNSAVED, "building")
    hardware: SimMobileManipulator

    def __init__(self, building: Building, gui: bool) -> None:
        super().__init__(gui)
        self.building = building
        add_building(self.client, building)
        self.machine = ManipulatorBody(self.client, building.start)
        self.bumps = 0
        self._bumping = False

    def advance(self) -> None:
        """Step the physics."""
        self.machine.step()
        self.hardware.step()
        bumping = self.machine.bumping()
        self.bumps += bumping and not self._bumping
        self._bumping = bumping

    def measures(self) -> Mapping[str, float]:
        """Count the times that the base touched anything."""
        return {"base_contacts": self.bumps}

    def scenery(self) -> list[Shape]:
        """Draw the rooms and the blocks."""
        rooms = [Shape.of(area, "#f1f3ee") for area in self.building.rooms.values()]
        return rooms + [Shape.of(block.area, _DRAWN[block.kind]) for block in self.building.blocks]

    def figures(self) -> dict[str, Shape]:
        """Draw the robot."""
        return {"robot": Shape(*self.machine.pose, 2 * LIMITS.radius, 2 * LIMITS.radius, "#2a6fdb", is_disc=True)}

    def _view_near(self, goal: Planar) -> CameraView:
        """Follow the robot from above, and come closer when it is near the goal."""
        robot = self.machine.pose
        near = math.exp(-((robot.distance(goal) / 1.6) ** 2))
        return CameraView((robot.x + 0.45, robot.y + 0.2, 0.7), 6.0 - 1.8 * near, 25, -50 + 10 * near)
