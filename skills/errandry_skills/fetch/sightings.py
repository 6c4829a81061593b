"""What the robot believes about the mug and about people, from its detector."""

import math

from errandry.hardware import Pose
from errandry.hardware.manipulator import MobileManipulatorHardware
from errandry.navigation import Pose2, Scan
from errandry_skills.fetch.drive import Drive

DETECTION_SPREAD = (0.002, 0.004)
"""The detector's noise that the filter assumes: metres, and further metres for each metre of range."""
DRIFT = 0.025
"""Metres of odometry error that it assumes for each metre by which the mug moves in the base's frame."""
JUMP = 0.08
"""Metres beyond the noise. A detection further off than this starts a new estimate."""
BY_ODOMETRY = 2.5
"""Metres of travel for which the last sighting is carried on by odometry. After that it goes by the map."""
SURE_RANGE = 0.65
SURE_FIELD = 0.8
"""The shares of the detector's range and field within which a miss counts."""
SAME_SIDE = math.radians(60)
BEHIND_EDGE = 0.55
"""Metres by which the lidar may meet a surface short of a mug that stands on it."""
MISSES = 6
PERSON_MEMORY = 1.0
"""Seconds."""


class Sightings:
    """Estimates of the mug and a person. The mug's is in the odometry frame, steady relative to the base in a grasp.

    Attributes:
        watched: The name of the mug that it looks for.
        in_view: The latest frame showed the mug.
        lost: It has been missed, several times, from where it was seen and should be seen again.
    """

    def __init__(self, hardware: MobileManipulatorHardware, drive: Drive) -> None:
        self._hardware, self._drive = hardware, drive
        self.watched = "mug"
        self.in_view = False
        self.lost = False
        self._person: tuple[Pose2, float] | None = None
        self._estimate: Pose2 | None = None
        self._height = self._variance = self._travel = self._seen_from = 0.0
        self._lean = (0.0, 0.0)
        self._anchor = drive.navigator.anchor(drive.pose)
        self._last = self._local = Pose2(0.0, 0.0)
        self._misses = 0

    @property
    def mug(self) -> Pose | None:
        """The mug's foot in the navigator's frame, where it is believed to be. The yaw is its handle's."""
        if self._estimate is None:
            return None
        if self._travel < BY_ODOMETRY:
            x, y, yaw = self._drive.pose.compose(self._hardware.base.odometry().relative(self._estimate))
        else:
            x, y, yaw = self._drive.navigator.resolve(self._anchor)
        return Pose(x, y, self._height, *self._lean, yaw)

    @property
    def person(self) -> Pose2 | None:
        """Where a person was seen a moment ago."""
        return self._person[0] if self._person and self._hardware.time < self._person[1] else None

    def forget(self) -> None:
        """Take the mug for unseen."""
        self._estimate, self.in_view, self.lost = None, False, False

    def update(self, scan: Scan, holding: bool) -> None:
        """Look once. A mug in the hand is no sighting."""
        detector, odometry = self._hardware.detector, self._hardware.base.odometry()
        self._travel += self._last.distance(odometry)
        self._last = odometry
        if (person := detector.detect("person")) is not None:
            self._person = self._drive.pose.compose(Pose2(person.x, person.y)), self._hardware.time + PERSON_MEMORY
        if holding:
            self.forget()
        elif (seen := detector.detect(self.watched)) is not None:
            self._take_in(seen, odometry)
        else:
            self.in_view = False
            self._misses = self._misses + 1 if self._should_be_seen(scan) else 0
            if self._misses >= MISSES:
                self._estimate, self.lost = None, True

    def _take_in(self, seen: Pose, odometry: Pose2) -> None:
        """Blend a detection in, by a Kalman filter with one variance for all axes."""
        local = seen.planar
        measured = odometry.compose(local)
        noise = DETECTION_SPREAD[0] + DETECTION_SPREAD[1] * math.hypot(seen.x, seen.y)
        old = self._estimate
        if old is None or self._travel >= BY_ODOMETRY or old.distance(measured) > JUMP + 3 * noise:
            old, gain = measured, 1.0
        else:
            self._variance += (DRIFT * self._local.distance(local)) ** 2 + (DETECTION_SPREAD[0] / 4) ** 2
            gain = self._variance / (self._variance + noise**2)
        self._estimate = old.compose(Pose2(*(gain * offset for offset in old.relative(measured))))
        self._height += gain * (seen.z - self._height)
        self._lean = seen.roll, seen.pitch
        self._variance = gain * noise**2
        robot = self._drive.pose
        place = robot.compose(odometry.relative(self._estimate))
        self._anchor = self._drive.navigator.anchor(place)
        self._seen_from = math.atan2(robot.y - place.y, robot.x - place.x)
        self._local, self._travel, self._misses, self.in_view, self.lost = local, 0.0, 0, True, False

    def _should_be_seen(self, scan: Scan) -> bool:
        if (mug := self.mug) is None:
            return False
        robot, detector = self._drive.pose, self._hardware.detector
        x, y, _ = robot.relative(mug)
        distance, bearing = math.hypot(x, y), math.atan2(y, x)
        if distance > SURE_RANGE * detector.reach or abs(bearing) > SURE_FIELD * detector.field_of_view / 2:
            return False
        side = math.remainder(math.atan2(robot.y - mug.y, robot.x - mug.x) - self._seen_from, math.tau)
        beam = min(range(len(scan.angles)), key=lambda n: abs(math.remainder(scan.angles[n] - bearing, math.tau)))
        unhidden = bool(scan.ranges[beam] > distance - BEHIND_EDGE)
        return unhidden and (abs(side) < SAME_SIDE or distance < 2 * BEHIND_EDGE)
