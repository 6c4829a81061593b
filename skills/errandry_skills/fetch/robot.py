"""The mobile manipulator's controllers, and the robot that the fetch skills are given."""

import math
from collections import Counter, deque
from collections.abc import Set
from typing import TYPE_CHECKING, Any

from errandry import Robot
from errandry.hardware.manipulator import ManipulatorHardware, MobileManipulatorHardware
from errandry.navigation import NAVIGATION_PERIOD, Navigator, Pose2
from errandry.stance import Outlook, StancePolicy
from errandry_skills.fetch.drive import Drive
from errandry_skills.fetch.rooms import in_same_room
from errandry_skills.fetch.sightings import Sightings

if TYPE_CHECKING:
    from PIL.Image import Image

TRAIL_SPACING, TRAIL_POINTS = 0.2, 2000
"""Metres between the points of the path that `sketch` draws, and how many are kept."""


def fixed_stance(outlook: Outlook) -> None:
    """Leave every grasp to the body's own manner."""


class MobileManipulator(Robot):
    """A wheeled base with an arm.

    Attributes:
        stance: Chooses where the base stands for a grasp, and how heavy it is.
    """

    def __init__(
        self, hardware: MobileManipulatorHardware, navigator: Navigator, stance: StancePolicy = fixed_stance
    ) -> None:
        from errandry_skills.control.body import BodyController

        super().__init__(hardware)
        self.hardware = hardware
        self.drive = Drive(hardware.base, navigator)
        self.sightings = Sightings(hardware, self.drive)
        self.body = BodyController(hardware)
        self.stance = stance
        self.trail = deque([navigator.pose], TRAIL_POINTS)
        self._ticks = 0
        self._ticks_per_reading = round(NAVIGATION_PERIOD / hardware.period)
        self._sense()

    @property
    def pose(self) -> Pose2:
        """Where it believes it is, in its navigator's frame."""
        return self.drive.pose

    @property
    def at_rest(self) -> bool:
        """Whether the wheels and the arm have stopped."""
        return self.drive.at_rest and self.body.at_rest

    def update(self) -> None:
        """Sense when a reading is due, and run the arm's controller."""
        self._ticks += 1
        if self._ticks % self._ticks_per_reading == 0:
            self._sense()
        self.body.update()

    def stop(self) -> None:
        """Brake, and drop the arm's move."""
        self.stop_limbs({"base", "arm"})

    def stop_limbs(self, limbs: Set[str]) -> None:
        """Stop the `base`, the `arm`, or both if none is named."""
        if "base" in limbs or not limbs:
            self.drive.cancel()
            self.drive.resume()
        if "arm" in limbs or not limbs:
            self.body.stop()

    def pause(self) -> None:
        """Come to rest, and keep the moves."""
        self.drive.pause()
        self.body.pause()

    def resume(self) -> None:
        """Go on with the moves."""
        self.drive.resume()
        self.body.resume()

    def sketch(self) -> "Image | None":
        """Draw its map, with its path."""
        from errandry_skills.fetch.sketch import draw_map

        grid, mug = self.drive.navigator.grid(), self.sightings.mug
        return None if grid is None else draw_map(grid, [*self.trail, self.pose], mug and Pose2(mug.x, mug.y))

    def belief(self, with_map: bool) -> dict[str, Any]:
        """Give its estimate of its pose, its latest scan and its map."""
        from errandry_skills.fetch.sketch import describe_map, describe_scan

        grid = self.drive.navigator.grid() if with_map else None
        belief = {"pose": [round(each, 3) for each in self.pose], "scan": describe_scan(self.scan)}
        return belief if grid is None else {**belief, "map": describe_map(grid)}

    def _sense(self) -> None:
        self.scan = self.hardware.lidar.scan()
        self.drive.observe(self.scan)
        self.sightings.update(self.scan, self.body.holding)
        if self.pose.distance(self.trail[-1]) > TRAIL_SPACING:
            self.trail.append(self.pose)


class Manipulator(MobileManipulator):
    """The mobile manipulator on an errand in a building that it has no map of.

    Attributes:
        room: The room that it last navigated to.
        seen_from: The room in which it last saw the mug with no doorway in between.
        setbacks: How often it has failed to reach each room.
    """

    hardware: ManipulatorHardware

    def __init__(
        self, hardware: ManipulatorHardware, navigator: Navigator, stance: StancePolicy = fixed_stance
    ) -> None:
        self.room = min(hardware.errand.rooms, key=lambda name: math.hypot(*hardware.errand.rooms[name][:2]))
        self.seen_from: str | None = None
        self.setbacks: Counter[str] = Counter()
        super().__init__(hardware, navigator, stance)

    def is_in(self, room: str) -> bool:
        """Whether the latest scan shows that it is in a room. Furniture may hide that."""
        return in_same_room(self.pose.relative(self.hardware.errand.rooms[room]), self.scan)

    def _sense(self) -> None:
        super()._sense()
        mug, rooms = self.sightings.mug, self.hardware.errand.rooms
        if mug is None:
            self.seen_from = None
        elif self.sightings.in_view and in_same_room(self.pose.relative(mug), self.scan):
            around = filter(self.is_in, rooms)
            self.seen_from = min(around, key=lambda name: rooms[name].distance(mug), default=self.seen_from)
