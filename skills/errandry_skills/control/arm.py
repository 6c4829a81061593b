"""Moves the arm along straight legs between reaches, as fast as its joints allow.

A leader runs along the legs with its fastest joint at TOP_SPEED. The motors are sent the mean of the leader's joint
angles over the last RAMP seconds. A mean is never faster than what it averages, so this keeps the speed limit while
it bounds acceleration by 2·TOP_SPEED/RAMP, rounds the corners, and lets a move be replaced or paused on any tick.
"""

from collections import deque
from collections.abc import Sequence

from errandry.hardware import Gripper, Joints
from errandry_skills.control.arm_geometry import DOWN, Reach, forward, inverse, steepest
from errandry_skills.control.frames import Point

TOP_SPEED = 4.5
"""Radians a second, a little under the motors' 4.8 so that they can catch up."""
RAMP = 0.1
"""Seconds from rest to top speed."""

NARROWEST, WIDEST = 0.02, 0.082
"""Metres between the fingers."""
BLOCKED = NARROWEST + 0.003
"""Closed fingers that stay this far apart have something between them."""

CARRY_HEIGHT = 0.15
"""Above the trunk's centre. A held cube clears the legs, the rack and its load at this height."""
CARRY_RADII = (0.09, 0.17)
CLEARANCE = 0.045
"""Metres of straight descent to a grasp, and of straight lift from it."""
SAME_BEARING = 0.08
"""Radians of yaw that need no detour by the carrying height."""
STOWED = Reach(0.0, CARRY_RADII[0], CARRY_HEIGHT, DOWN)


class ArmController:
    """The arm and its gripper. Reaches are in the trunk's frame.

    Attributes:
        speed: The radians a second of the fastest joint, at most TOP_SPEED.
    """

    def __init__(self, joints: Joints, gripper: Gripper, period: float) -> None:
        self._joints = joints
        self._gripper = gripper
        self._period = period
        self.speed = TOP_SPEED
        angles = list(joints.positions())
        window = max(1, round(RAMP / period))
        self._trail = deque([angles] * window, maxlen=window)
        self._leader = forward(angles)
        self._legs: deque[Reach] = deque()
        self._leg_seconds = 0.0
        self._seconds_left = 0.0
        self._ticks_to_rest = 0
        self._paused = False
        self._closed = False

    @property
    def at_rest(self) -> bool:
        """Whether the move has ended, or has come to a pause."""
        return not self._ticks_to_rest and (self._paused or not self._legs)

    @property
    def legs_left(self) -> int:
        """How many reaches of the move are still ahead."""
        return len(self._legs)

    @property
    def opening(self) -> float:
        """Metres between the fingers."""
        return self._gripper.opening()

    @property
    def gripping(self) -> bool:
        """Whether the fingers are told to close, and are kept apart."""
        return self._closed and self.opening > BLOCKED

    @property
    def touching(self) -> bool:
        """Whether both fingers feel contact."""
        return self._gripper.touching()

    def grasp_point(self) -> Point:
        """Where the encoders say the grasp point is."""
        return forward(self._joints.positions()).point

    def follow(self, *reaches: Reach, seconds: float = 0.0) -> None:
        """Replace the move with one through `reaches`, taking at least `seconds` for each."""
        self._legs = deque(reaches)
        self._leg_seconds = self._seconds_left = seconds

    def travel(self, *reaches: Reach) -> None:
        """Like `follow`, but rise and swing to the first reach at the carrying height, clear of the robot.

        A swing from one side to the other passes the nose folded, in case the robot faces a wall or a table.
        """
        here, there = self._leader, reaches[0]
        detour = []
        if abs(there.yaw - here.yaw) > SAME_BEARING or abs(there.radius - here.radius) > CLEARANCE:
            if here.height < CARRY_HEIGHT - CLEARANCE:
                detour.append(above(here))
            over_nose = [STOWED] if here.yaw * there.yaw < -SAME_BEARING else []
            detour += [carried(here), *over_nose, carried(there)]
        self.follow(*detour, *reaches)

    def stow(self) -> None:
        """Fold the arm over the nose, with whatever it holds."""
        self.travel(STOWED)

    def open(self, width: float = WIDEST) -> None:
        """Part the fingers by `width` metres."""
        self._closed = False
        self._gripper.command(width)

    def close(self) -> None:
        """Squeeze whatever is between the fingers."""
        self._closed = True
        self._gripper.command(NARROWEST)

    def update(self) -> None:
        """Advance by one tick. At rest it sends nothing, as the motors hold their targets."""
        if self._legs and not self._paused:
            self._trail.append(self._lead())
            self._ticks_to_rest = len(self._trail)
        elif self._ticks_to_rest:
            self._trail.append(self._trail[-1])
            self._ticks_to_rest -= 1
        else:
            return
        self._joints.command([sum(joint) / len(joint) for joint in zip(*self._trail, strict=True)])

    def stop(self) -> None:
        """Drop the move and slow to rest. The fingers stay as they are."""
        self._legs.clear()
        self._paused = False

    def pause(self) -> None:
        """Slow to rest, and keep the move."""
        self._paused = True

    def resume(self) -> None:
        """Go on with the move."""
        self._paused = False

    def _lead(self) -> list[float]:
        """Move the leader on by a tick, and give its joint angles."""
        last, goal, stride = self._trail[-1], self._legs[0], self.speed * self._period
        share = self._period / max(self._seconds_left, _spread(last, inverse(goal)) / self.speed, self._period)
        step = _spread(last, inverse(_between(self._leader, goal, share)))
        if step > stride:
            share *= stride / step
        self._leader = _between(self._leader, goal, share)
        self._seconds_left -= self._period
        if share == 1:
            self._legs.popleft()
            self._seconds_left = self._leg_seconds
        return [min(max(new, old - stride), old + stride) for old, new in zip(last, inverse(self._leader), strict=True)]


def above(reach: Reach) -> Reach:
    """The reach from which to descend on another."""
    return steepest(reach._replace(height=reach.height + CLEARANCE))


def carried(reach: Reach) -> Reach:
    """The nearest reach on the same bearing from which the arm can swing freely."""
    inner, outer = CARRY_RADII
    return steepest(Reach(reach.yaw, min(max(reach.radius, inner), outer), CARRY_HEIGHT, DOWN))


def _between(start: Reach, end: Reach, share: float) -> Reach:
    return Reach(*(a + (b - a) * share for a, b in zip(start, end, strict=True)))


def _spread(first: Sequence[float], second: Sequence[float]) -> float:
    return max(abs(a - b) for a, b in zip(first, second, strict=True))
