"""Brings the hand down on a target from anywhere: by the navigator at first, and then with base and arm as one."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

from errandry import Failed, Ticks
from errandry.hardware import Pose
from errandry.navigation import Pose2, Twist
from errandry.robot import wait_until
from errandry.stance import Outlook
from errandry_skills.control.body import OPEN
from errandry_skills.control.frames import Point
from errandry_skills.control.kinematics import reach_at
from errandry_skills.control.profiles import steer
from errandry_skills.fetch.stances import HORIZON, SQUARE, Surroundings

if TYPE_CHECKING:
    from errandry_skills.fetch.robot import MobileManipulator

PATIENCE = 90.0
"""Seconds before a target counts as unreachable."""
REROUTE = 1.0
"""Seconds between two goals for the navigator."""
SPARE_REACH = 0.025
COMMITTED = 0.12
"""Metres from a stance within which it is kept."""
MOVED = 0.04
"""Metres by which the target must move for a kept stance to be dropped."""
AT_STANCE = 0.01
STOPPED = 0.08
"""Metres and radians a second."""
FRONT = 0.4
"""Radians to either side within which the arm reaches out. The detector's mast stands beyond."""
HOVER = 0.07
"""Metres above the target at which the fingers, or the foot of a mug in them, pass over things."""
FUNNEL = (0.01, 0.02)
"""Metres off target within which the hand goes all the way down, and beyond which it stays up."""
FORESIGHT = 2
"""Ticks ahead at which the hand must still be on target, so that it does not come down while sweeping past."""
GLIDE, GLIDE_TOP = 0.4, 0.04
"""Further off, the hand keeps above a cone of this slope and height, in case it dips."""
TWIST = 0.3
"""Radians by which the hand may be turned from the best grip."""
TWIST_ARM = 0.05
"""Metres off target that count as much as a radian of further twist."""
ARRIVED = 0.006
NARROW = 0.11
"""The fingers' opening on the way down."""


class ReachMotion:
    """One reach. `aim` gives the grasp point's target on the robot's map; an empty hand grips across its yaw."""

    def __init__(self, robot: "MobileManipulator", aim: Callable[[], Pose], lobby: Pose2 | None = None) -> None:
        self._robot = robot
        self._base = robot.hardware.base
        self._aim = aim
        self._lobby = lobby
        self._surroundings = Surroundings(self._base.limits.radius)
        self._stance: Pose2 | None = None
        self._planned_for = Pose2(math.inf, math.inf)
        self._routed_at = -math.inf
        self._miss = 0j
        self._manner = robot.body.manner
        self._may_ask = not robot.body.holding

    def run(self) -> Ticks:
        """Go on until the hand is on the target and the base has stopped."""
        robot = self._robot
        try:
            if not (yield from wait_until(robot, self._tick, PATIENCE)):
                raise Failed("unreachable")
        finally:
            robot.drive.cancel()

    def _tick(self) -> bool:
        robot, odometry, aim = self._robot, self._base.odometry(), self._aim()
        local = robot.pose.relative(aim)
        target = odometry.compose(local)
        if self._may_ask and odometry.distance(target) <= HORIZON:
            self._ask_policy(aim._replace(x=local.x, y=local.y, yaw=local.yaw))
        if self._surroundings.note(robot.drive.odometry_at_scan, robot.scan):
            self._choose_stance(odometry, target, reach_at(aim.z + HOVER) - SPARE_REACH)
        if self._stance is None:
            self._travel(odometry, target)
            return False
        self._routed_at = -math.inf
        return self._close_in(self._stance.relative(odometry), local, aim.z)

    def _ask_policy(self, target: Pose) -> None:
        """Let the robot's stance policy set the manner of this one grasp."""
        robot, self._may_ask = self._robot, False
        if (stance := robot.stance(Outlook(target, self._base.velocity(), robot.scan))) is not None:
            self._manner = self._manner.taking(stance)

    def _choose_stance(self, odometry: Pose2, target: Pose2, reach: float) -> None:
        moved = target.distance(self._planned_for) > MOVED
        if self._stance is None or moved:
            course = math.atan2(target.y - odometry.y, target.x - odometry.x)
        elif odometry.distance(self._stance) > COMMITTED or target.distance(self._stance) > reach + AT_STANCE:
            course = self._stance.yaw
        else:
            return
        self._planned_for = target
        wanted = min(self._manner.stance, reach - SPARE_REACH)
        self._stance = self._surroundings.stance(odometry, target, course, wanted, reach)

    def _travel(self, odometry: Pose2, target: Pose2) -> None:
        """Have the navigator take the base to where a stance comes into view."""
        robot = self._robot
        robot.body.tuck()
        if not robot.body.tucked:
            robot.drive.command(Twist())
        elif robot.time > self._routed_at + REROUTE:
            self._routed_at = robot.time
            lobby = self._lobby or robot.pose.compose(odometry.relative(self._surroundings.lobby(target)))
            robot.drive.go(lobby, COMMITTED)

    def _close_in(self, offset: Pose2, target: Pose2, height: float) -> bool:
        """Drive and reach for one tick. `offset` is the base seen from the stance, and `target` from the base."""
        robot, body = self._robot, self._robot.body
        bearing = math.atan2(target.y, target.x)
        if offset.x < -AT_STANCE:
            distance, turn = -offset.x, -offset.yaw
        else:
            distance, turn = 0.0, math.copysign(max(abs(bearing) - SQUARE, 0), bearing)
        drive = steer(distance, turn, self._base.limits, robot.clock.period)
        stopped = not distance and max(map(abs, self._base.velocity())) < STOPPED
        arrival = offset.compose(target)
        in_front = max(abs(bearing), abs(math.atan2(arrival.y, arrival.x)) if distance else 0) < FRONT
        if not (in_front and (stopped or distance < self._manner.overlap)):
            body.tuck()
            robot.drive.command(drive if body.withdrawn else Twist())
            return False

        twist = 0.0 if body.holding else math.remainder(target.yaw - body.hand_yaw, math.pi)
        twist -= min(max(twist, -TWIST), TWIST)
        goal, snagged = self._waypoint((target.x, target.y, height), twist)
        yaw = bearing if body.holding else body.hand_yaw + twist
        robot.drive.command(body.servo(goal, yaw, Twist() if snagged else drive, self._person(), self._manner.weights))
        return stopped and math.dist(body.hand, (target.x, target.y, height)) < ARRIVED

    def _waypoint(self, target: Point, twist: float) -> tuple[Point, bool]:
        """Give the hand's goal, and whether the hand is low beside the target and must first go straight up."""
        body = self._robot.body
        (x, y, z), (near, far) = body.hand, FUNNEL
        before, self._miss = self._miss, complex(target[0] - x, target[1] - y)
        error = max(abs(self._miss), abs(self._miss + FORESIGHT * (self._miss - before))) + TWIST_ARM * abs(twist)
        if not body.holding:
            body.open(NARROW if error < near else OPEN)
        height = target[2] + HOVER * min(max((error - near) / (far - near), 0), 1)
        if abs(self._miss) > 2 * far and z < height - HOVER / 3:
            return (x, y, height), True
        return (target[0], target[1], height + min(GLIDE * max(error - far, 0), GLIDE_TOP)), False

    def _person(self) -> tuple[float, float] | None:
        person = self._robot.sightings.person
        return None if person is None else self._robot.pose.relative(person)[:2]
