"""The hardware of a robot from a user's URDF."""

from collections.abc import Mapping
from typing import NamedTuple

from errandry.errors import look_up
from errandry.hardware import Pose
from errandry_sim.bullet.client import CONTACT_GAP, TICK, Client

BASE = -1
"""PyBullet's index for a body's root link."""
DEFAULT_EFFORT, DEFAULT_SPEED = 100.0, 10.0
"""For a joint whose URDF sets no limits."""


class _Motor(NamedTuple):
    link: int
    lower: float
    upper: float
    effort: float
    speed: float

    def within_limits(self, position: float) -> float:
        return min(max(position, self.lower), self.upper) if self.lower < self.upper else position


class DescribedRobot:
    """The `errandry.hardware.DescribedHardware` of a loaded URDF. Its sensors have no noise."""

    period = TICK
    UNSAVED = ("_motors", "_parts", "_names")

    def __init__(self, client: Client, robot: int, first: Mapping[str, float], bodies: Mapping[str, int]) -> None:
        self.ticks = 0
        self._client, self._robot = client, robot
        self._motors: dict[str, _Motor] = {}
        self._parts = {name: (body, BASE) for name, body in bodies.items()}
        self._parts[client.getBodyInfo(robot)[0].decode()] = robot, BASE
        for link in range(client.getNumJoints(robot)):
            info = client.getJointInfo(robot, link)
            self._parts[info[12].decode()] = robot, link
            if info[2] != client.JOINT_FIXED:
                lower, upper, effort, speed = info[8:12]
                motor = _Motor(link, lower, upper, effort or DEFAULT_EFFORT, speed or DEFAULT_SPEED)
                self._motors[info[1].decode()] = motor
        self._names = {part: name for name, part in self._parts.items()}
        self.links = [name for name, (body, _) in self._parts.items() if body == robot]
        self.joints = list(self._motors)
        for joint, motor in self._motors.items():
            client.resetJointState(robot, motor.link, motor.within_limits(first.get(joint, 0)))
            self.move(joint, self.position(joint))

    @property
    def time(self) -> float:
        return self.ticks * TICK

    def position(self, joint: str) -> float:
        return float(self._client.getJointState(self._robot, self._motor(joint).link)[0])

    def speed(self, joint: str) -> float:
        return float(self._client.getJointState(self._robot, self._motor(joint).link)[1])

    def move(self, joint: str, position: float) -> None:
        """Drive a joint to a position."""
        motor, mode = self._motor(joint), self._client.POSITION_CONTROL
        self._client.setJointMotorControl2(
            self._robot, motor.link, mode, motor.within_limits(position), force=motor.effort, maxVelocity=motor.speed
        )

    def spin(self, joint: str, speed: float) -> None:
        """Drive a joint at a speed."""
        motor, mode = self._motor(joint), self._client.VELOCITY_CONTROL
        speed = min(max(speed, -motor.speed), motor.speed)
        self._client.setJointMotorControl2(self._robot, motor.link, mode, targetVelocity=speed, force=motor.effort)

    def pose(self, part: str) -> Pose:
        """Where a part's frame is. For a root link PyBullet gives the centre of mass, which is taken back out."""
        client = self._client
        body, link = look_up("part", part, self._parts)
        if link == BASE:
            to_frame = client.invertTransform(*client.getDynamicsInfo(body, BASE)[3:5])
            position, orientation = client.multiplyTransforms(*client.getBasePositionAndOrientation(body), *to_frame)
        else:
            position, orientation = client.getLinkState(body, link, computeForwardKinematics=True)[4:6]
        return Pose(*position, *client.getEulerFromQuaternion(orientation))

    def contacts(self, part: str) -> set[str]:
        """Name the parts that touch this one. A body counts as one part, whatever links it has."""
        body, link = look_up("part", part, self._parts)
        return {
            self._names[point[2], point[4] if point[2] == self._robot else BASE]
            for point in self._client.getContactPoints(body)
            if point[8] < CONTACT_GAP and (body != self._robot or point[3] == link)
        }

    def _motor(self, joint: str) -> _Motor:
        return look_up("joint", joint, self._motors)
