"""The `door_lane` scene, running in PyBullet."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from errandry.hardware import Pose
from errandry_sim.camera import View, render, show
from errandry_sim.door_lane.cubes import Cubes
from errandry_sim.door_lane.door import Door
from errandry_sim.door_lane.plan import DOOR_X, FLOOR_PLAN
from errandry_sim.door_lane.scene import DoorLane
from errandry_sim.physics import STEPS_PER_TICK, Client
from errandry_sim.quadruped import SimQuadruped, load_quadruped
from errandry_sim.tracker import SimTracker

LYING_BELOW = 0.18
"""Metres from the floor to the trunk's centre."""


class DoorLaneWorld:
    """The robot, the door and the cubes, in a physics server of their own."""

    def __init__(self, scene: DoorLane, seed: int, gui: bool = False) -> None:
        self._gui = gui
        self.client = Client(gui)
        self.client.load("floor.urdf", fixed=True, rigid=True)
        self.body = load_quadruped(self.client)
        self._body_pose = self.client.pose(self.body)
        self.door = Door(self.client, scene.door, scene.disturbances.draught, seed)
        self.cubes = Cubes(self.client, self.body, scene, seed)
        self._tracker = SimTracker(self.true_pose, self.cubes.colour, seed)
        self.hardware = SimQuadruped(self.client, self.body, self._tracker, FLOOR_PLAN, scene.cube_names)

    def step(self) -> None:
        """Advance the world by one control tick."""
        self.door.step(self._body_pose.x)
        self.cubes.step()
        for _ in range(STEPS_PER_TICK):
            self.client.stepSimulation()
        self._body_pose = self.client.pose(self.body)
        self._tracker.step()
        self.hardware.ticks += 1
        if self._gui:
            show(self.client, self._view())

    def true_pose(self, name: str) -> Pose:
        """Where a thing is, without noise."""
        match name:
            case "body":
                return self._body_pose
            case "door":
                return self.door.leaf_pose()
            case "handle":
                return self.door.handle_pose()
        return self.cubes.pose(name)

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state."""
        match predicate:
            case "lying":
                return self._body_pose.z < LYING_BELOW
            case "at":
                return FLOOR_PLAN.zone_at(self._body_pose.x, self._body_pose.y) == objects[0]
            case "door_open":
                return not self.door.shut
            case "door_latched":
                return self.door.shut
        return self.cubes.truth(predicate, objects)

    def measures(self) -> Mapping[str, float]:
        """Count the cubes that truly lie in their boxes."""
        return {"cubes_sorted": sum(bool(self.cubes.truth("in_box", [cube])) for cube in self.cubes.bodies)}

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        """Render the scene from the following camera."""
        return render(self.client, self._view(), width, height)

    def close(self) -> None:
        """Free the physics server."""
        self.client.close()

    def _view(self) -> View:
        """Follow the robot from its right. Near the door the camera draws back, and swings to the robot's side."""
        x, y = self._body_pose[:2]
        past = x - DOOR_X
        near = math.exp(-((past / 1.3) ** 2))
        yaw = 25 + near * (40 * math.tanh(past / 0.4) - 25)
        return View((x + 0.12 - 0.3 * near * past, y, 0.2 + 0.1 * near), 1.35 + 0.9 * near, yaw, -27 - 8 * near)
