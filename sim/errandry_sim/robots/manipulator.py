"""The motors and encoders of the mobile manipulator in `urdf/manipulator.urdf`."""

from collections.abc import Sequence

from errandry.hardware.motion import towards, within_limits
from errandry.navigation import BaseLimits, Pose2, Twist
from errandry_sim.bullet.client import CONTACT_GAP, STEP, Client
from errandry_sim.bullet.motors import MotorGroup
from errandry_sim.robots.arm import GAIN, SimGripper

STEPS_PER_TICK = 4
TICK = STEP * STEPS_PER_TICK
"""Seconds of one control tick."""
LIMITS = BaseLimits()
JOINTS = tuple(f"link{number}" for number in range(1, 8))
PARKED = (0.0, -0.78, 0.0, -1.64, 0.0, 0.86, 0.0)
"""The joint angles at the start."""
HALF_OPEN = 0.065
WHEEL_RADIUS = 0.07
TRACK = 0.34
"""Metres between the wheels."""
WHEEL_TORQUE = 30.0
TYRE_SAG = 0.003
TYRE = {"lateralFriction": 1.5, "contactStiffness": 80_000.0, "contactDamping": 1_000.0}
UNDERFOOT = 0.01
"""Metres. A contact below this height is with the floor."""


class SmoothArm:
    """Seven joints whose drives spread each new target over a tick, so that they turn at a steady speed."""

    def __init__(self, client: Client, body: int) -> None:
        self._motors = MotorGroup(client, body, JOINTS, PARKED, GAIN)
        self._sent = self._wanted = list(PARKED)

    def positions(self) -> list[float]:
        return self._motors.positions()

    def command(self, targets: Sequence[float]) -> None:
        self._wanted = list(targets)

    def advance(self, steps_left: int) -> None:
        """Give the motors their targets for one physics step."""
        if self._sent != self._wanted:
            pairs = zip(self._sent, self._wanted, strict=True)
            self._sent = [wanted + (sent - wanted) * (1 - 1 / steps_left) for sent, wanted in pairs]
            self._motors.command(self._sent)


class ManipulatorBody:
    """The mobile manipulator's body. Only its two wheels move the base, and their drives keep to `LIMITS`."""

    def __init__(self, client: Client, start: Pose2) -> None:
        self._client = client
        self.body = client.load(
            "manipulator.urdf",
            (start.x, start.y, 0),
            start.yaw,
            flags=client.URDF_USE_SELF_COLLISION,
            wheel_radius=WHEEL_RADIUS,
            track=TRACK,
            sag=TYRE_SAG,
        )
        self.arm = SmoothArm(client, self.body)
        self.gripper = SimGripper(client, self.body, HALF_OPEN)
        self._wheels = [client.link(self.body, name) for name in ("left_wheel", "right_wheel")]
        client.changeDynamics(self.body, -1, linearDamping=0, angularDamping=0)
        for wheel in self._wheels:
            client.changeDynamics(self.body, wheel, **TYRE)
        self._angles = (0.0, 0.0)
        self._wanted = self._sent = Twist()
        self._spin()

    @property
    def pose(self) -> Pose2:
        """The base's true pose."""
        return self._client.pose(self.body).planar

    def drive(self, twist: Twist) -> None:
        """Set the speeds that the wheels ramp to, which hold until the next command."""
        self._wanted = Twist(towards(0, twist.speed, LIMITS.speed), towards(0, twist.turn, LIMITS.turn))

    def step(self) -> None:
        """Run the drives and the whole world's physics for one control tick."""
        for steps_left in range(STEPS_PER_TICK, 0, -1):
            if self._sent != self._wanted:
                self._sent = within_limits(self._sent, self._wanted, LIMITS, STEP)
                self._spin()
            self.arm.advance(steps_left)
            self._client.stepSimulation()

    def rolled(self) -> tuple[float, float]:
        """Read the metres driven and the radians turned since the last call, by the wheel encoders."""
        left, right = (state[0] for state in self._client.getJointStates(self.body, self._wheels))
        before, self._angles = self._angles, (left, right)
        return _base_motion(left - before[0], right - before[1])

    def velocity(self) -> Twist:
        """Read the base's speeds by the wheel encoders."""
        return Twist(*_base_motion(*(state[1] for state in self._client.getJointStates(self.body, self._wheels))))

    def bumping(self) -> bool:
        """Whether the base touches anything but the floor."""
        points = self._client.getContactPoints(bodyA=self.body, linkIndexA=-1)
        return any(point[6][2] > UNDERFOOT and point[8] < CONTACT_GAP for point in points)

    def _spin(self) -> None:
        speed, sweep = self._sent.speed, self._sent.turn * TRACK / 2
        self._client.setJointMotorControlArray(
            self.body,
            self._wheels,
            self._client.VELOCITY_CONTROL,
            targetVelocities=((speed - sweep) / WHEEL_RADIUS, (speed + sweep) / WHEEL_RADIUS),
            forces=(WHEEL_TORQUE, WHEEL_TORQUE),
        )


def _base_motion(left: float, right: float) -> tuple[float, float]:
    return WHEEL_RADIUS * (left + right) / 2, WHEEL_RADIUS * (right - left) / TRACK
