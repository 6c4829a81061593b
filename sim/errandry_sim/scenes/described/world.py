"""The `described` scene, running in PyBullet."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from errandry.errors import InputError, Where
from errandry.scene import Shape
from errandry_sim.bullet.camera import CameraView
from errandry_sim.bullet.client import STEPS_PER_TICK, silence
from errandry_sim.bullet.world import PhysicalWorld
from errandry_sim.robots.described import BASE, DescribedRobot
from errandry_sim.scenes.described.options import GROUND, Body, Placed, RobotDescription

ROBOT_COLOUR = "#e0a526"
MIN_FIGURE_SIZE = 0.04
"""Metres, so that a link without a collision shape still shows."""


class DescribedWorld(PhysicalWorld):
    """The robot and the bodies, on level ground."""

    hardware: DescribedRobot
    UNSAVED = (*PhysicalWorld.UNSAVED, "_described", "_view")

    def __init__(self, robot: RobotDescription, bodies: Mapping[str, Body], gui: bool = False) -> None:
        super().__init__(gui)
        self._described = bodies
        try:
            ground = self.client.load("plain.urdf", fixed=True)
            self._robot = self._load(robot.urdf, robot)
            self._bodies = {name: self._add(body) for name, body in bodies.items()}
        except BaseException:
            self.close()
            raise
        parts = {GROUND: ground, **self._bodies}
        self.hardware = DescribedRobot(self.client, self._robot, robot.joints, parts)
        self.client.performCollisionDetection()
        links = [link for body in (self._robot, *self._bodies.values()) for link in self._links(body)]
        (x, y, z), size = self._bounds(links)
        self._view = CameraView((x, y, z), 0.3 + 1.7 * float(np.linalg.norm(size)), 50, -30)

    def advance(self) -> None:
        """Step the physics for one control tick."""
        for _ in range(STEPS_PER_TICK):
            self.client.stepSimulation()
        self.hardware.ticks += 1

    def view(self) -> CameraView:
        """Take in everything, as it stood at the start."""
        return self._view

    def scenery(self) -> list[Shape]:
        """Draw the fixed bodies."""
        return [self._figure(name, body) for name, body in self._described.items() if body.fixed]

    def figures(self) -> dict[str, Shape]:
        """Draw the loose bodies, and the robot link by link."""
        base, *links = (self._outline([link], ROBOT_COLOUR) for link in self._links(self._robot))
        loose = {name: self._figure(name, body) for name, body in self._described.items() if not body.fixed}
        return {**loose, "robot": base, **dict(zip(self.hardware.links[1:], links, strict=True))}

    def _add(self, body: Body) -> int:
        if body.urdf is not None:
            return self._load(body.urdf, body)
        box = self.client.load("block.urdf", fixed=body.fixed, size=body.box, mass=body.mass, paint=body.colour)
        self.client.resetBasePositionAndOrientation(box, body.at, self.client.getQuaternionFromEuler(body.rpy))
        return box

    def _load(self, urdf: Path, place: Placed) -> int:
        client = self.client
        try:
            with silence():
                orientation = client.getQuaternionFromEuler(place.rpy)
                return int(client.loadURDF(str(urdf.resolve()), place.at, orientation, useFixedBase=place.fixed))
        except Exception as error:
            cause = "PyBullet cannot load it; check its shapes, its meshes, and that each joint has its <limit>"
            raise InputError(cause, Where(str(urdf))) from error

    def _figure(self, name: str, body: Body) -> Shape:
        colour = "#" + bytes(round(255 * share) for share in body.colour).hex()
        if body.box is None:
            return self._outline(self._links(self._bodies[name]), colour)
        pose = self.hardware.pose(name)
        return Shape(pose.x, pose.y, pose.yaw, *body.box[:2], colour)

    def _outline(self, links: list[tuple[int, int]], colour: str) -> Shape:
        centre, size = self._bounds(links)
        length, width = (round(max(side, MIN_FIGURE_SIZE), 3) for side in size[:2])
        return Shape(centre[0], centre[1], 0.0, length, width, colour)

    def _links(self, body: int) -> list[tuple[int, int]]:
        return [(body, link) for link in range(BASE, self.client.getNumJoints(body))]

    def _bounds(self, links: list[tuple[int, int]]) -> tuple[list[float], list[float]]:
        """Give the centre and the sides of the upright box round some links."""
        corners = np.concatenate([self.client.getAABB(*link) for link in links])
        low, high = corners.min(axis=0), corners.max(axis=0)
        return ((low + high) / 2).tolist(), (high - low).tolist()
