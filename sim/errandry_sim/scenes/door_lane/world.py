"""The `door_lane` scene, running in PyBullet."""

import math
from collections.abc import Mapping, Sequence

from errandry.hardware import Pose
from errandry.navigation import Pose2
from errandry.scene import Area, Shape
from errandry_sim.bullet.camera import CameraView
from errandry_sim.bullet.client import STEPS_PER_TICK
from errandry_sim.bullet.world import PhysicalWorld
from errandry_sim.robots.quadruped import SimQuadruped, load_quadruped
from errandry_sim.robots.tracker import SimTracker
from errandry_sim.scenes.door_lane.cubes import (
    BOX_DEPTH,
    BOX_WIDTH,
    PAINTS,
    SIDE,
    TABLE,
    TABLE_DEPTH,
    TABLE_WIDTH,
    Cubes,
)
from errandry_sim.scenes.door_lane.door import Door
from errandry_sim.scenes.door_lane.options import DoorLaneOptions
from errandry_sim.scenes.door_lane.plan import DOOR_WIDTH, DOOR_X, FLOOR_PLAN

LYING_BELOW = 0.18
"""Metres from the floor to the trunk's centre."""


class DoorLaneWorld(PhysicalWorld):
    """The robot, the door and the cubes, in a physics server of their own."""

    hardware: SimQuadruped

    def __init__(self, scene: DoorLaneOptions, seed: int, gui: bool = False) -> None:
        super().__init__(gui)
        self.client.load("floor.urdf", fixed=True, rigid=True)
        self.body = load_quadruped(self.client)
        self._body_pose = self.client.pose(self.body)
        self.door = Door(self.client, scene.door, scene.disturbances.draught, seed)
        self.cubes = Cubes(self.client, self.body, scene, seed)
        self._tracker = SimTracker(self.true_pose, self.cubes.colour, seed)
        self.hardware = SimQuadruped(self.client, self.body, self._tracker, FLOOR_PLAN, scene.cube_names)

    def advance(self) -> None:
        """Work the scene's mechanisms, and step the physics."""
        self.door.step(self._body_pose.x)
        self.cubes.step()
        for _ in range(STEPS_PER_TICK):
            self.client.stepSimulation()
        self._body_pose = self.client.pose(self.body)
        self._tracker.step()
        self.hardware.ticks += 1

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
        match predicate, *objects:
            case ["lying"]:
                return self._body_pose.z < LYING_BELOW
            case ["at", zone] if zone in FLOOR_PLAN.zones:
                return FLOOR_PLAN.zone_at(self._body_pose.x, self._body_pose.y) == zone
            case ["door_open"]:
                return not self.door.shut
            case ["door_latched"]:
                return self.door.shut
        return self.cubes.truth(predicate, objects)

    def measures(self) -> Mapping[str, float]:
        """Count the cubes that truly lie in their boxes."""
        return {"cubes_sorted": sum(bool(self.cubes.truth("in_box", [cube])) for cube in self.cubes.bodies)}

    def scenery(self) -> list[Shape]:
        """Draw the lane, the partition, the table and its boxes."""
        walls = [Shape(DOOR_X, side * (DOOR_WIDTH / 2 + 0.45), 0, 0.08, 0.9, "#5d6878") for side in (1, -1)]
        poses = {colour: self.cubes.pose(f"{colour}_box") for colour in PAINTS}
        boxes = [Shape(pose.x, pose.y, 0, BOX_DEPTH, BOX_WIDTH - 0.01, colour) for colour, pose in poses.items()]
        table = Shape(TABLE.x, TABLE.y, 0, TABLE_DEPTH + 0.02, TABLE_WIDTH, "#c99a62")
        return [Shape.of(Area(-0.7, -0.65, 6.4, 0.65), "#e3eaef"), *walls, table, *boxes]

    def figures(self) -> dict[str, Shape]:
        """Draw the robot, the door's leaf and the cubes."""
        body, hinge = self._body_pose, self.door.leaf_pose()
        leaf = hinge.planar.compose(Pose2(0.0, -DOOR_WIDTH / 2))
        figures = {
            "robot": Shape(body.x, body.y, body.yaw, 0.4, 0.24, "#e0a526"),
            "door": Shape(*leaf, 0.04, DOOR_WIDTH, "#1f7a80"),
        }
        for name in self.cubes.bodies:
            cube = self.cubes.pose(name)
            figures[name] = Shape(cube.x, cube.y, cube.yaw, SIDE, SIDE, self.cubes.colour(name))
        return figures

    def view(self) -> CameraView:
        """Follow the robot from its right. Near the door the camera draws back, and swings to the robot's side."""
        x, y = self._body_pose[:2]
        past = x - DOOR_X
        near = math.exp(-((past / 1.3) ** 2))
        yaw = 25 + near * (40 * math.tanh(past / 0.4) - 25)
        return CameraView((x + 0.12 - 0.3 * near * past, y, 0.2 + 0.1 * near), 1.35 + 0.9 * near, yaw, -27 - 8 * near)
