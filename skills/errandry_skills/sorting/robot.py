"""The robot that the sorting skills are given."""

from collections.abc import Set

from errandry import Robot
from errandry.hardware.quadruped import QuadrupedHardware
from errandry_skills.control.arm import ArmController
from errandry_skills.control.legs import LegController
from errandry_skills.sorting.whereabouts import Whereabouts

ZONE_MARGIN = 0.015
"""Metres by which the robot must leave a zone, so that noise cannot move a robot that stands on a border."""


class Quadruped(Robot):
    """A quadruped with an arm. `zone` names the zone that it is in."""

    def __init__(self, hardware: QuadrupedHardware) -> None:
        super().__init__(hardware)
        self.tracker = hardware.tracker
        self.floor_plan = hardware.floor_plan
        self.cubes = hardware.cubes
        self.legs = LegController(hardware.legs, hardware.tracker, hardware.period)
        self.arm = ArmController(hardware.arm, hardware.gripper, hardware.period)
        self.whereabouts = Whereabouts(hardware, self.arm)
        self.zone: str | None = None
        self._locate()

    @property
    def at_rest(self) -> bool:
        """Whether the legs and the arm have finished moving."""
        return self.legs.at_rest and self.arm.at_rest

    def update(self) -> None:
        """Run the limb controllers, and keep track of the zone."""
        self._locate()
        self.legs.update()
        self.arm.update()

    def stop(self) -> None:
        """Drop both limbs' moves and come to rest."""
        self.stop_limbs({"legs", "arm"})

    def stop_limbs(self, limbs: Set[str]) -> None:
        """Stop the `legs`, the `arm`, or both if none is named. Fingers that have yet to grip stop closing."""
        if "legs" in limbs or not limbs:
            self.legs.stop()
        if "arm" in limbs or not limbs:
            self.arm.stop()
            if self.arm.gripping and not self.arm.touching and self.whereabouts.held is None:
                self.arm.open(self.arm.opening)

    def pause(self) -> None:
        """Come to rest, and keep both limbs' moves."""
        self.legs.pause()
        self.arm.pause()

    def resume(self) -> None:
        """Go on with the moves."""
        self.legs.resume()
        self.arm.resume()

    def _locate(self) -> None:
        x, y = self.tracker.pose("body")[:2]
        if self.zone is not None:
            area = self.floor_plan.zones[self.zone]
            if max(area.x_min - x, x - area.x_max, area.y_min - y, y - area.y_max) < ZONE_MARGIN:
                return
        self.zone = self.floor_plan.zone_at(x, y)
