"""The learned navigators: a local planner under the classical stack, and one policy from scan to speeds."""

import math
from functools import cache

import numpy as np
from numpy.typing import NDArray

from errandry.hardware.motion import within_limits
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Navigator, Pose2, Reading, Scan, Twist
from errandry_learners.model_files import shipped_file
from errandry_learners.navigation.checkpoints import read_policy
from errandry_learners.navigation.driving import Drivers
from errandry_learners.navigation.foresight import with_cues
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.observations import BEAMS, BEARINGS, REACH
from errandry_sim.buildings.episodes import LIMITS, SECONDS
from errandry_skills.navigation.classical import AT_REST, ClassicalNavigator
from errandry_skills.navigation.local import Situation
from errandry_skills.navigation.rollouts import RolloutPlanner

_LAST_STRETCH = 0.55
"""Training episodes end 0.5 m from the goal, so a policy never learns to come to rest on it."""
_LOOKAHEAD = 1.5
_NEARBY, _SEARCH_SECONDS_PER_METRE, _SETTLING_SECONDS = 1.0, 5.0, 5.0


@cache
def shipped_policy(navigator: str) -> NavigationPolicy:
    """Read the policy that comes with errandry."""
    return read_policy(shipped_file(f"{navigator}.navigation.safetensors"))


def resampled(scan: Scan) -> NDArray[np.float64]:
    """Fit any lidar to the policy's beams. Each takes the least range that falls to it, or else its neighbours'."""
    ranges = np.where((scan.ranges > 0) & (scan.ranges < scan.reach), scan.ranges, REACH)
    min_ranges = np.full(BEAMS, math.inf)
    np.minimum.at(min_ranges, np.rint((scan.angles + math.pi) * BEAMS / math.tau).astype(int) % BEAMS, ranges)
    return np.where(np.isfinite(min_ranges), min_ranges, np.interp(BEARINGS, scan.angles, ranges, period=math.tau))


class Driver:
    """Shows a policy one base's situation. For a wider base, everything is made to look nearer."""

    def __init__(self, policy: NavigationPolicy, limits: BaseLimits) -> None:
        self._drivers, self._foresight = Drivers(policy), policy.settings.foresight
        self._extra_radius = limits.radius - LIMITS.radius

    def command(self, situation: Situation, target: NDArray[np.float64]) -> Twist:
        """Choose speeds towards a point in the base's frame."""
        ranges = resampled(situation.scan)
        observation = np.concatenate([ranges - self._extra_radius, target, situation.velocity], dtype=np.float32)[None]
        if self._foresight:
            fixed = resampled(situation.scan._replace(ranges=np.where(situation.on_movers, 0.0, situation.scan.ranges)))
            movers = np.array(situation.movers, np.float32).reshape(1, -1, 4)
            observation = with_cues(observation, movers, np.array([len(situation.movers)]), (fixed > ranges)[None])
        speed, turn = self._drivers.act(observation, np.array([False]))[0].tolist()
        return Twist(speed * LIMITS.speed, turn * LIMITS.turn)


class LearnedPlanner:
    """A local planner whose policy heads for a point on the route. The classical one brings it to rest at the end."""

    def __init__(self, policy: NavigationPolicy, limits: BaseLimits) -> None:
        self._driver, self._classical = Driver(policy, limits), RolloutPlanner(limits)
        self._lookahead = policy.settings.waypoint or _LOOKAHEAD

    def plan(self, situation: Situation) -> Twist:
        """Choose the speeds for the next period."""
        along = np.hypot(*np.diff(situation.route, axis=0, prepend=0).T).cumsum()
        target = situation.route[min(int(along.searchsorted(self._lookahead)), len(along) - 1)]
        command = self._driver.command(situation, target)
        return command if along[-1] > _LAST_STRETCH else self._classical.plan(situation)


def hybrid(policy: NavigationPolicy, limits: BaseLimits) -> Navigator:
    """Make a navigator with classical mapping and routing over a learned local planner."""
    return ClassicalNavigator(limits, LearnedPlanner(policy, limits))


class EndToEndNavigator(Navigator):
    """A navigator that is one policy, with no map, and with odometry as its pose.

    The policy has learned that odometry drifts, and sweeps the area where the goal may truly be. It is given time for
    that in proportion to the way it came. Then the classical local planner brings it to rest where odometry says.
    """

    def __init__(self, policy: NavigationPolicy, limits: BaseLimits) -> None:
        self._policy, self._limits, self._classical = policy, limits, RolloutPlanner(limits)
        self._reading: Reading | None = None
        self.head_for(None)

    @property
    def pose(self) -> Pose2:
        """Where odometry put the robot at the latest reading."""
        return Pose2(0.0, 0.0) if self._reading is None else self._reading.odometry

    def observe(self, reading: Reading) -> None:
        self._reading = reading

    def head_for(self, goal: Pose2 | None, tolerance: float = 0.2) -> None:
        """Set or clear the goal, and forget the way so far. After 120 s away from the goal it reports `no_route`."""
        self._goal, self._tolerance, self._driver = goal, tolerance, Driver(self._policy, self._limits)
        self._seconds = self._travelled = 0.0
        self._settle_at = math.inf
        self.progress = "idle" if goal is None else "driving"

    def steer(self) -> Twist:
        if self._reading is None:
            return Twist()
        wanted = Twist()
        if self._goal is not None and self.progress == "driving":
            wanted = self._drive(self._reading, np.array(self.pose.relative(self._goal)[:2]))
        return within_limits(self._reading.velocity, wanted, self._limits)

    def _drive(self, reading: Reading, target: NDArray[np.float64]) -> Twist:
        distance = math.hypot(*target)
        self._seconds += NAVIGATION_PERIOD
        self._travelled += abs(reading.velocity.speed) * NAVIGATION_PERIOD
        if distance < _NEARBY:
            self._settle_at = min(self._settle_at, self._seconds + _SEARCH_SECONDS_PER_METRE * self._travelled)
        situation = Situation(reading.scan, reading.velocity, np.linspace(np.zeros(2), target, 10), np.empty((0, 2)))
        command = self._driver.command(situation, target)
        if distance >= max(_NEARBY, self._tolerance) or self._seconds < self._settle_at:
            if self._seconds > SECONDS:
                self.progress = "no_route"
            return command
        if distance > self._tolerance and self._seconds < self._settle_at + _SETTLING_SECONDS:
            return self._classical.plan(situation)
        if max(map(abs, reading.velocity)) < AT_REST:
            self.progress = "arrived"
        return Twist()
