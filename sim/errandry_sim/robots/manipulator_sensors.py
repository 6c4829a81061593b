"""The mobile manipulator's hardware: its motors, and its senses with their noise."""

import math
from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from errandry.hardware import Base, Gripper, Joints, Lidar, Pose
from errandry.hardware.manipulator import Battery, Briefing, Detector, Site
from errandry.navigation import Pose2, Scan, Twist
from errandry_sim.buildings.sensing import Detection, Sensing
from errandry_sim.buildings.sensors import LidarModel, OdometryModel
from errandry_sim.bullet.client import Client
from errandry_sim.robots.manipulator import LIMITS, TICK, ManipulatorBody

LIDAR_HEIGHT = 0.3
CAMERA_HEIGHT = 1.25
AIM_HEIGHT = 0.05
"""Above a thing's foot."""
YAW_NOISE = 0.05
_STATIC = 2
"""Bullet's collision group of bodies without mass. Rays meet only those, so they pass through the robot itself."""


class SimBase:
    """The wheels, and the odometry that adds up their encoders."""

    limits = LIMITS

    def __init__(self, manipulator: ManipulatorBody, odometry: OdometryModel) -> None:
        self._odometry = odometry
        self._machine = manipulator

    def command(self, twist: Twist) -> None:
        """Set the wheels' speeds."""
        self._machine.drive(twist)

    def velocity(self) -> Twist:
        return self._machine.velocity()

    def odometry(self) -> Pose2:
        """The pose by the wheel encoders."""
        return self._odometry.pose

    def step(self) -> None:
        """Add up one tick's travel."""
        self._odometry.advance(*self._machine.rolled())


class SimLidar:
    """A lidar that casts rays in the physics world."""

    def __init__(self, client: Client, manipulator: ManipulatorBody, model: LidarModel) -> None:
        self._client, self._machine, self._model = client, manipulator, model

    def scan(self) -> Scan:
        return self._model.measure(self.true_ranges())

    def true_ranges(self) -> NDArray[np.float64]:
        """Cast the beams, without noise. A miss is infinite."""
        (x, y, yaw), reach = self._machine.pose, self._model.reach
        angles = (self._model.angles + yaw).tolist()
        ends = [(x + reach * math.cos(angle), y + reach * math.sin(angle), LIDAR_HEIGHT) for angle in angles]
        hits = self._client.rayTestBatch([(x, y, LIDAR_HEIGHT)] * len(ends), ends, collisionFilterMask=_STATIC)
        return np.array([hit[2] * reach if hit[0] >= 0 else math.inf for hit in hits])


class SimDetector:
    """Reports a thing's pose, with noise that grows with its range, if nothing stands between it and the camera."""

    def __init__(
        self,
        client: Client,
        manipulator: ManipulatorBody,
        options: Detection,
        things: Mapping[str, Callable[[], tuple[int, Pose] | None]],
        rng: np.random.Generator,
    ) -> None:
        self._client, self._machine = client, manipulator
        self._options, self._things, self._random = options, things, rng
        self.reach, self.field_of_view = options.reach, options.field_of_view
        self.seen: set[str] = set()
        """The things that it has ever reported."""

    def detect(self, name: str) -> Pose | None:
        """The thing's pose in the base's frame, if it is seen."""
        if name not in self._things or (found := self._things[name]()) is None:
            return None
        (body, pose), base = found, self._machine.pose
        local = base.relative(pose)
        distance = math.hypot(local.x, local.y)
        if distance > self.reach or abs(math.atan2(local.y, local.x)) > self.field_of_view / 2:
            return None
        camera, target = (base.x, base.y, CAMERA_HEIGHT), (pose.x, pose.y, pose.z + AIM_HEIGHT)
        if self._client.rayTest(camera, target, collisionFilterMask=_STATIC)[0][0] not in (-1, body):
            return None
        self.seen.add(name)
        spread = self._options.noise + self._options.noise_per_metre * distance
        dx, dy, dz, turn = self._random.normal(size=4).tolist()
        place = local.x + spread * dx, local.y + spread * dy, pose.z + spread * dz
        return Pose(*place, pose.roll, pose.pitch, local.yaw + YAW_NOISE * turn)


class SimMobileManipulator:
    """The `MobileManipulatorHardware` of a `ManipulatorBody`, which the robot's controllers are given."""

    period = TICK

    def __init__(
        self, client: Client, manipulator: ManipulatorBody, sensing: Sensing, detector: SimDetector, seed: int
    ) -> None:
        lidar_noise, drift = np.random.default_rng([seed, 1]).spawn(2)
        self._base = SimBase(manipulator, OdometryModel(sensing, drift))
        self._machine = manipulator
        self._ticks = 0
        self.base: Base = self._base
        self.arm: Joints = manipulator.arm
        self.gripper: Gripper = manipulator.gripper
        self.lidar: Lidar = SimLidar(client, manipulator, LidarModel(sensing, lidar_noise))
        self.detector: Detector = detector

    @property
    def time(self) -> float:
        return self._ticks * TICK

    def step(self) -> None:
        """Count a tick."""
        self._ticks += 1
        self._base.step()


class SimManipulator(SimMobileManipulator):
    """The fetch job's `ManipulatorHardware`. Its scene gives it the briefing."""

    errand: Briefing


class SimCourier(SimMobileManipulator):
    """The `CourierHardware`. Its scene gives it the battery and the site."""

    UNSAVED = ("site",)
    battery: Battery
    site: Site
    worst_error = 0.0
    """Metres between a reported pose and the true one."""

    def report(self, pose: Pose2) -> None:
        """Score the robot's estimate of its pose."""
        self.worst_error = max(self.worst_error, self._machine.pose.distance(pose))
