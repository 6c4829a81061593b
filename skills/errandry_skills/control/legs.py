"""The legs' controller: it lies down, stands up, and steers the trot along a route."""

import math

from errandry.hardware import Joints
from errandry.hardware.motion import towards
from errandry.hardware.quadruped import Tracker
from errandry.navigation import Pose2
from errandry_skills.control.gait import STILL, Trot, Velocity

STANDING_HEIGHT = 0.29
LYING_HEIGHT = 0.065
HALF_HEIGHT = (STANDING_HEIGHT + LYING_HEIGHT) / 2
VERTICAL_ACCELERATION = 2.5
"""m/s². Well under gravity, so that loose cargo stays seated."""

TOP_SPEED = Velocity(0.8, 0.4, 1.5)
ACCELERATION = Velocity(1.6, 1.2, 5.0)
BRAKING = 1.1
"""m/s² planned for on the approach to a goal."""
TRIM = 0.055
"""m/s forward that cancel the trot's creep: marking time, it drifts backwards."""
POSITION_GAIN = 4.0
HEADING_GAIN = 4.0
"""Both in 1/s."""

TOLERANCE = 0.02
HEADING_TOLERANCE = 0.04
CORNER_RADIUS = 0.15
"""A waypoint is passed once it is this many metres away."""

STALL_MEMORY = 0.5
STALL_DISTANCE = 0.16
"""The walk has stalled once the trunk has fallen this many metres short in about STALL_MEMORY seconds."""


class LegController:
    """The legs' controller, for one move at a time. A new move replaces the last, and starts from the speed it left."""

    def __init__(self, joints: Joints, tracker: Tracker, period: float) -> None:
        self._joints = joints
        self._tracker = tracker
        self._period = period
        self._trot = Trot(period)
        self._velocity = STILL
        self._route: list[Pose2] = []
        self._tolerance = TOLERANCE
        self._height = self._posture = STANDING_HEIGHT
        self._climb = 0.0
        self._paused = False
        self._last_seen = tracker.pose("body")
        self._shortfall = 0.0

    @property
    def at_rest(self) -> bool:
        """Whether the legs are still, with their move either finished or paused."""
        finished = not self._route and self._height == self._posture
        return (finished or self._paused) and self._climb == 0 and not self._stepping

    @property
    def remaining(self) -> float:
        """Metres of the route still to walk."""
        if not self._route:
            return 0.0
        onward = sum(map(Pose2.distance, self._route, self._route[1:]))
        return self._route[0].distance(self._tracker.pose("body")) + onward

    @property
    def stalled(self) -> bool:
        """Whether the feet are trotting on while something holds the trunk back."""
        return bool(self._route) and self._shortfall > STALL_DISTANCE

    @property
    def _stepping(self) -> bool:
        return self._velocity != STILL or not self._trot.planted

    def lie(self) -> None:
        """Stop walking, and lower the trunk."""
        self._route, self._posture = [], LYING_HEIGHT

    def stand(self) -> None:
        """Stop walking, and raise the trunk."""
        self.follow()

    def follow(self, *route: Pose2, tolerance: float = TOLERANCE) -> None:
        """Stand, walk past each waypoint in turn, and stop within `tolerance` metres of the last."""
        self._route, self._posture, self._tolerance = list(route), STANDING_HEIGHT, tolerance

    def stop(self) -> None:
        """Drop the move: brake, and settle into the nearer posture."""
        self._route, self._paused, self._shortfall = [], False, 0.0
        self._posture = LYING_HEIGHT if self._height < HALF_HEIGHT else STANDING_HEIGHT

    def pause(self) -> None:
        """Brake, and keep the move for `resume`."""
        self._paused = True

    def resume(self) -> None:
        """Go on with the move."""
        self._paused = False

    def update(self) -> None:
        """Command the joints for one tick."""
        if self.at_rest:
            return
        self._measure_shortfall()
        walking = self._route and not self._paused and self._height == STANDING_HEIGHT
        wanted = self._steer() if walking else STILL
        steps = (limit * self._period for limit in ACCELERATION)
        self._velocity = Velocity(*map(towards, self._velocity, wanted, steps))
        if self._stepping:
            self._trot.advance(self._velocity)
        else:
            self._change_height()
        self._joints.command(self._trot.angles(self._height))

    def _measure_shortfall(self) -> None:
        """Keep a fading sum of the distance commanded less the distance made good in that direction."""
        body, last = self._tracker.pose("body"), self._last_seen
        forward, left, _ = self._velocity
        course = body.yaw + math.atan2(left, forward)
        made_good = (body.x - last.x) * math.cos(course) + (body.y - last.y) * math.sin(course)
        self._shortfall *= 1 - self._period / STALL_MEMORY
        self._shortfall += math.hypot(forward, left) * self._period - made_good
        self._last_seen = body

    def _change_height(self) -> None:
        """Climb at √(2 · a · gap) towards the posture, which is the quickest way there at the acceleration a."""
        gap = self._posture - self._height
        step = VERTICAL_ACCELERATION * self._period
        wanted = 0.0 if self._paused else math.copysign(math.sqrt(2 * VERTICAL_ACCELERATION * abs(gap)), gap)
        self._climb = towards(self._climb, wanted, step)
        self._height += self._climb * self._period
        if not LYING_HEIGHT < self._height < STANDING_HEIGHT:
            self._height, self._climb = min(max(self._height, LYING_HEIGHT), STANDING_HEIGHT), 0.0

    def _steer(self) -> Velocity:
        """Head straight for the next waypoint at min(k · d, √(2 · BRAKING · d)), with d the distance that remains."""
        body = self._tracker.pose("body")
        while len(self._route) > 1 and self._route[0].distance(body) < CORNER_RADIUS:
            del self._route[0]
        spot = self._route[0]
        remaining = self.remaining
        heading_error = math.remainder(spot.yaw - body.yaw, math.tau)
        if remaining < self._tolerance and abs(heading_error) < HEADING_TOLERANCE:
            self._route = []
            return STILL
        bearing = math.atan2(spot.y - body.y, spot.x - body.x) - body.yaw
        cos, sin = math.cos(bearing), math.sin(bearing)
        top_speed = 1 / math.hypot(cos / TOP_SPEED.forward, sin / TOP_SPEED.left)
        speed = min(top_speed, POSITION_GAIN * remaining, math.sqrt(2 * BRAKING * remaining))
        return Velocity(speed * cos + TRIM, speed * sin, towards(0.0, HEADING_GAIN * heading_error, TOP_SPEED.turn))
