"""The robot that the rounds skills are given."""

from typing import TYPE_CHECKING

from errandry.hardware.manipulator import CourierHardware
from errandry_skills.fetch.robot import MobileManipulator

if TYPE_CHECKING:
    from errandry_skills.navigation.classical import ClassicalNavigator


class Courier(MobileManipulator):
    """The mobile manipulator in a building that it has a map of.

    Attributes:
        room: The room that it has driven to, or None from the start of a drive until one arrives.
        mugs: The room in which each mug stands, as it was told or has left it.
    """

    hardware: CourierHardware

    def __init__(self, hardware: CourierHardware, navigator: "ClassicalNavigator") -> None:
        site = hardware.site
        self.navigator = navigator
        self.room: str | None = min(site.stations, key=lambda room: site.stations[room].distance(site.dock))
        self.mugs = dict(site.mugs)
        super().__init__(hardware, navigator)

    def _sense(self) -> None:
        super()._sense()
        self.hardware.report(self.pose)
