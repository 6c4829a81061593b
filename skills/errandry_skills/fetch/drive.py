"""The base's controller: it keeps the navigator informed, and lets it or a skill drive."""

from errandry.hardware import Base
from errandry.navigation import Navigator, Pose2, Progress, Reading, Scan, Twist

STILL = Twist(0.01, 0.02)


class Drive:
    """The base's controller. `go` hands the base to the navigator, and `command` takes it back."""

    def __init__(self, base: Base, navigator: Navigator) -> None:
        self.navigator = navigator
        self._base = base
        self.odometry_at_scan = base.odometry()
        self._navigating = self._paused = False
        self._command = Twist()

    @property
    def pose(self) -> Pose2:
        """The navigator's estimate, carried on by odometry since the latest reading."""
        return self.navigator.pose.compose(self.odometry_at_scan.relative(self._base.odometry()))

    @property
    def progress(self) -> Progress:
        """How the way to the goal of `go` is going."""
        return self.navigator.progress

    @property
    def at_rest(self) -> bool:
        """Whether the wheels stand still, and the navigator is not about to turn them."""
        speed, turn = self._base.velocity()
        under_way = self._navigating and not self._paused and self.progress == "driving"
        return abs(speed) < STILL.speed and abs(turn) < STILL.turn and not under_way

    def go(self, goal: Pose2, tolerance: float = 0.2) -> None:
        """Have the navigator drive to a place."""
        self._navigating = True
        self.navigator.head_for(goal, tolerance)

    def command(self, twist: Twist) -> None:
        """Drive at these speeds until told otherwise."""
        if self._navigating:
            self._navigating = False
            self.navigator.head_for(None)
        self._send(twist)

    def cancel(self) -> None:
        """Drop the goal, and brake."""
        self.command(Twist())

    def pause(self) -> None:
        """Brake, and keep the goal."""
        self._paused = True
        self._base.command(Twist())

    def resume(self) -> None:
        """Drive on."""
        self._paused = False
        self._send(self._command)

    def observe(self, scan: Scan) -> None:
        """Pass a reading on and, if the navigator is driving, its command back."""
        self.odometry_at_scan = self._base.odometry()
        self.navigator.observe(Reading(self.odometry_at_scan, self._base.velocity(), scan))
        if self._navigating and not self._paused:
            self._send(self.navigator.steer())

    def _send(self, twist: Twist) -> None:
        self._command = twist
        if not self._paused:
            self._base.command(twist)
