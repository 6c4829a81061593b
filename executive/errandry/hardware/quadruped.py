"""The hardware of the sorting job's quadruped."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from errandry.hardware import Gripper, Joints, Pose
from errandry.robot import Clock
from errandry.scene import FloorPlan


class Tracker(Protocol):
    """Noisy sightings of the robot's own `body` and of the things around it."""

    def pose(self, name: str) -> Pose:
        """Where the thing is on this tick."""

    def colour(self, name: str) -> str:
        """The thing's colour."""


@runtime_checkable
class QuadrupedHardware(Clock, Protocol):
    """Four legs of three joints, an arm of four with a gripper, and what the robot knows of its surroundings."""

    legs: Joints
    arm: Joints
    gripper: Gripper
    tracker: Tracker
    floor_plan: FloorPlan
    cubes: Sequence[str]
