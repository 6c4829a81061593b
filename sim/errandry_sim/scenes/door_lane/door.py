"""The door: its hinge, sprung handle, catch and latch, and the draught that may shut it."""

import random
from typing import Literal

from errandry.hardware import Pose
from errandry_sim.bullet.client import TICK, Client
from errandry_sim.scenes.door_lane.plan import DOOR_WIDTH, DOOR_X

HINGE = (DOOR_X, DOOR_WIDTH / 2, 0.0)
HEIGHT = 0.7
HANDLE_HEIGHT = 0.42
SPINDLE_FROM_HINGE = 0.8

# Angles of the leaf, and then of the handle, in radians.
WIDEST = 1.36
BRAKE_ANGLE = 1.24
CATCH_ANGLE = 0.06
SHUT_ANGLE = 0.03
BOLT_ANGLE = 0.01
DRAUGHT_ANGLE = 1.0
RELEASE_ANGLE = 0.3

HANDLE_SPRING = 0.15
"""N·m."""

Drive = tuple[float, float]
"""What acts on the hinge: the speed that it tends to, in rad/s, and the most torque that it has, in N·m."""
FRICTION: Drive = (0.0, 0.04)
BRAKE: Drive = (0.0, 3.0)
CATCH: Drive = (-0.4, 0.6)
BOLT: Drive = (0.0, 300.0)
DRAUGHT: Drive = (-1.2, 4.0)

DRAUGHT_DELAY = (0.05, 0.15)
"""The range of seconds between the door's passing DRAUGHT_ANGLE and the draught."""
CLEAR_OF_DOOR = DOOR_X - 0.28
"""The draught blows only while the robot's centre is short of this x, so it never pins the robot in the doorway."""


class Door:
    """A door that opens away from the start.

    Within CATCH_ANGLE a weak catch draws it home, so it comes to rest either shut or plainly ajar. Once home, a bolt
    holds it: until the handle is turned (`latch`), never (`free`) or for good (`locked`). Beyond BRAKE_ANGLE a floor
    stop brakes it, so that it does not rebound.
    """

    def __init__(self, client: Client, kind: Literal["latch", "free", "locked"], draught: float, seed: int) -> None:
        self._client = client
        self._kind = kind
        for side in (1, -1):
            client.load("wall.urdf", (DOOR_X, 0, 0), fixed=True, width=DOOR_WIDTH, height=HEIGHT, side=side)
        self.body = client.load(
            "door.urdf",
            HINGE,
            fixed=True,
            width=DOOR_WIDTH,
            height=HEIGHT,
            widest=WIDEST,
            spindle=SPINDLE_FROM_HINGE,
            handle_height=HANDLE_HEIGHT,
        )
        self._hinge = client.link(self.body, "hinge")
        self._spindle = client.link(self.body, "spindle")
        client.setJointMotorControl2(self.body, self._spindle, client.POSITION_CONTROL, 0, force=HANDLE_SPRING)
        client.changeDynamics(self.body, -1, linearDamping=0, angularDamping=0)
        rng = random.Random(f"draught {seed}")
        self._draught_in = rng.uniform(*DRAUGHT_DELAY) if rng.random() < draught else None
        self._drive: Drive | None = None
        self.angle = 0.0
        self._turn = 0.0

    @property
    def shut(self) -> bool:
        """Whether the leaf is home."""
        return self.angle < SHUT_ANGLE

    def leaf_pose(self) -> Pose:
        """The foot of the hinge. The yaw is the angle by which the door is open."""
        return Pose(*HINGE, 0.0, 0.0, self.angle)

    def handle_pose(self) -> Pose:
        """The lever's pivot. The roll is negative when the lever is pressed down."""
        x, y, z = self._client.getLinkState(self.body, self._spindle, computeForwardKinematics=True)[4]
        return Pose(x, y, z, -self._turn, 0.0, self.angle)

    def step(self, robot_x: float) -> None:
        """Work the mechanisms for one control tick."""
        hinge, spindle = self._client.getJointStates(self.body, (self._hinge, self._spindle))
        self.angle, self._turn = hinge[0], spindle[0]
        drive = self._choose_drive(robot_x)
        if drive != self._drive:
            self._drive = speed, torque = drive
            self._client.setJointMotorControl2(
                self.body, self._hinge, self._client.VELOCITY_CONTROL, targetVelocity=speed, force=torque
            )

    def _choose_drive(self, robot_x: float) -> Drive:
        if self._kind == "locked":
            return BOLT
        if self._kind == "latch" and self.angle < BOLT_ANGLE and self._turn < RELEASE_ANGLE:
            return BOLT
        if self.angle < CATCH_ANGLE:
            return CATCH
        if robot_x < CLEAR_OF_DOOR and (self._drive == DRAUGHT or self._draught_starts()):
            return DRAUGHT
        return BRAKE if self.angle > BRAKE_ANGLE else FRICTION

    def _draught_starts(self) -> bool:
        """Count down to the run's one draught, while the door is wide open."""
        if self._draught_in is None or self.angle < DRAUGHT_ANGLE:
            return False
        self._draught_in -= TICK
        if self._draught_in > 0:
            return False
        self._draught_in = None
        return True
