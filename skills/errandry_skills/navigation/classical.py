"""The classical navigator: SLAM, a global planner, a local planner and a tracking controller, in that order."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from errandry.hardware.motion import within_limits
from errandry.maps import GridMap
from errandry.navigation import Anchor, BaseLimits, Navigator, Pose2, Reading, Scan, Twist
from errandry_skills.navigation.local import LocalPlanner, Situation
from errandry_skills.navigation.localisation import Localiser
from errandry_skills.navigation.movers import MoverTracker
from errandry_skills.navigation.obstacles import CELL, ObstacleLayer
from errandry_skills.navigation.rollouts import RolloutPlanner
from errandry_skills.navigation.routing import find_route
from errandry_skills.navigation.slam import Slam

_REPLAN_EVERY = 5
_SHUT_IN_AFTER, _STUCK_AFTER = 40, 150
_REMEMBER_EVERY = 3
"""These four count readings."""
_REMEMBERED = 2000
"""Scans, from which the obstacles are drawn again when a loop is closed."""
_STUCK_WITHIN = 0.3
_POINTS_SEARCHED = 15
_CLOSE_BY = 0.7
_LOOKING_TURN = 0.5
AT_REST = 0.02


class ClassicalNavigator(Navigator):
    """A navigator that routes through unknown space, and replans as it learns. A `local` planner replaces that stage.

    Given a `localiser`, it uses that in place of SLAM, and starts from the obstacles on its map.

    When it is shut in or stuck, it turns on the spot for a while so that its beams sweep away what has left. Then it
    forgets every obstacle that it has seen and tries afresh. Only if that ends the same way does it report `no_route`.
    """

    def __init__(
        self, limits: BaseLimits, local: LocalPlanner | None = None, localiser: Localiser | None = None
    ) -> None:
        self.limits = limits
        self.slam = localiser or Slam()
        self.route: NDArray[np.float64] | None = None
        self._local = local or RolloutPlanner(limits)
        self._movers = MoverTracker()
        self._obstacles = self._given_obstacles()
        self._memory: deque[tuple[Anchor, Scan]] = deque(maxlen=0 if localiser else _REMEMBERED)
        self._revision = self.slam.revision
        self._reading: Reading | None = None
        self._readings = 0
        self._command, self._steered_at = Twist(), -1
        self._goal: Pose2 | None = None
        self.head_for(None)

    @property
    def pose(self) -> Pose2:
        return self.slam.pose

    def grid(self) -> GridMap:
        """Give the map that it has built, or was given."""
        return self.slam.grid()

    def anchor(self, pose: Pose2 | None = None) -> Anchor:
        return self.slam.anchor(pose)

    def resolve(self, anchor: Anchor) -> Pose2:
        """Give a pinned pose with every correction to the map since."""
        return self.slam.resolve(anchor)

    def observe(self, reading: Reading) -> None:
        self._reading = reading
        self.slam.update(reading.odometry, reading.scan)
        self._movers.update(reading.odometry, reading.scan, self._is_fixed)
        fixed = reading.scan._replace(ranges=np.where(self._movers.returns, 0.0, reading.scan.ranges))
        self._obstacles.add(self.pose, fixed)
        if self._readings % _REMEMBER_EVERY == 0:
            self._memory.append((self.anchor(), fixed))
        self._readings += 1

    def head_for(self, goal: Pose2 | None, tolerance: float = 0.2) -> None:
        """Set or clear the goal. It has arrived when it is at rest within `tolerance` (m)."""
        self._goal, self._tolerance = goal, tolerance
        self.progress = "idle" if goal is None else "driving"
        self._has_forgotten = False
        self._begin()

    def steer(self) -> Twist:
        if self._reading is None:
            return Twist()
        if self._steered_at < self._readings - 1:
            self._command = self._reading.velocity
            self._begin()
        wanted = Twist()
        if self._goal is not None and self.progress == "driving":
            wanted = self._drive(self._reading._replace(velocity=self._command), self._goal)
        self._command, self._steered_at = within_limits(self._command, wanted, self.limits), self._readings
        return self._command

    def route_length(self, goal: Pose2) -> float | None:
        """Measure the way that it would now take to a place, if it knows of one."""
        route = find_route(self._obstacles, self.pose, goal, self.limits.radius)
        return None if route is None else float(np.hypot(*np.diff(route, axis=0).T).sum())

    def _given_obstacles(self) -> ObstacleLayer:
        return ObstacleLayer.of(self.slam.grid()) if isinstance(self.slam, Localiser) else ObstacleLayer()

    def _is_fixed(self, place: Pose2) -> bool:
        """Tell whether many scans have found something near a place in the base's frame."""
        place = self.pose.compose(place)
        self._obstacles.include(place)
        return len(self._obstacles.near(place, CELL)) > 0

    def _begin(self) -> None:
        """Start on a goal, or take it up again after a pause, which must not count as being stuck."""
        self.route, self._replan_at = None, self._readings
        self._routed_at = self._readings
        self._moved_at, self._moved_to = self._readings, self.pose

    def _drive(self, reading: Reading, goal: Pose2) -> Twist:
        if self._readings >= self._replan_at:
            self._replan(goal)
        if self.pose.distance(self._moved_to) > _STUCK_WITHIN:
            self._moved_at, self._moved_to = self._readings, self.pose
        if self._readings - self._routed_at > _SHUT_IN_AFTER or self._readings - self._moved_at > _STUCK_AFTER:
            self._forget_or_give_up()
            return Twist()
        if self.route is None:
            here = self._situation(reading, np.array([self.pose[:2]]))
            return self._local.plan(here) if here.movers else Twist(0.0, _LOOKING_TURN)
        offsets = self.route - self.pose[:2]
        nearest = int(np.square(offsets[:_POINTS_SEARCHED]).sum(axis=1).argmin())
        self.route = self.route[nearest:]
        if max(math.hypot(*offsets[-1]), (len(self.route) - 2) * CELL) <= self._tolerance:
            if max(map(abs, reading.velocity)) < AT_REST:
                self.progress = "arrived"
            return Twist()
        return self._local.plan(self._situation(reading, self.route))

    def _situation(self, reading: Reading, route: NDArray[np.float64]) -> Situation:
        cos, sin = math.cos(self.pose.yaw), math.sin(self.pose.yaw)
        rotation, close_by = np.array([[cos, -sin], [sin, cos]]), self._obstacles.near(self.pose, _CLOSE_BY)
        ahead, obstacles = ((points - self.pose[:2]) @ rotation for points in (route, close_by))
        return Situation(reading.scan, reading.velocity, ahead, obstacles, self._movers.movers, self._movers.returns)

    def _replan(self, goal: Pose2) -> None:
        if self._revision != self.slam.revision:
            self._revision, self._obstacles = self.slam.revision, ObstacleLayer()
            for anchor, scan in self._memory:
                self._obstacles.add(self.resolve(anchor), scan)
        self.route = find_route(self._obstacles, self.pose, goal, self.limits.radius)
        self._replan_at = self._readings + _REPLAN_EVERY
        if self.route is not None:
            self._routed_at = self._readings

    def _forget_or_give_up(self) -> None:
        if self._has_forgotten:
            self.progress = "no_route"
            return
        self._has_forgotten, self._obstacles = True, self._given_obstacles()
        self._memory.clear()
        self._begin()
