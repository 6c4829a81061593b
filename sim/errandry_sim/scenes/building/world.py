"""The `building` scene, running in PyBullet."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from errandry.hardware import Pose
from errandry.hardware.manipulator import Briefing
from errandry.navigation import Pose2
from errandry.scene import Area, FloorPlan, Shape
from errandry_sim.buildings.areas import grown, overlap
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.crowd import PERSON_RADIUS
from errandry_sim.bullet.camera import CameraView
from errandry_sim.robots.manipulator_sensors import SimDetector, SimManipulator
from errandry_sim.scenes.building.coordinates import rough_coordinates
from errandry_sim.scenes.building.disturbances import Blockage, Borrower, Person
from errandry_sim.scenes.building.indoors import IndoorWorld
from errandry_sim.scenes.building.mug import RADIUS, SimMug, spot_on
from errandry_sim.scenes.building.options import BuildingOptions

PLACE_SET_BACK = 0.18
"""Metres from the delivery surface's free edge."""
PLACE_TOLERANCE = 0.1
LIFTED = 0.05
"""Metres above whatever is under it at which a held mug counts as lifted."""


class BuildingWorld(IndoorWorld):
    """The robot, the building and the mug, in a physics server of their own."""

    hardware: SimManipulator

    def __init__(self, scene: BuildingOptions, building: Building, seed: int, gui: bool = False) -> None:
        super().__init__(building, gui)
        self.origin, client = building.start, self.client
        _coordinates, hiding, noise, fate, walking, blocking, moving = np.random.default_rng(seed).spawn(7)

        self.mug = None
        if surfaces := [each for each in building.surfaces if each.room == scene.draw(seed).mug_room]:
            self.mug = SimMug(client, self.machine, spot_on(surfaces[hiding.integers(len(surfaces))], hiding))
        chances = scene.disturbances
        person, blocked, moved, slip = fate.random(4) < (chances.person, chances.blocked, chances.moved, chances.slip)
        self._person = Person(client, building, walking) if person else None
        self._blockage = Blockage(client, building, blocking) if blocked else None
        self._borrower = Borrower(self.mug, building, moving) if moved and self.mug else None
        if slip and self.mug:
            self.mug.make_slippery(fate)

        spot = building.delivery.front.compose(Pose2(-PLACE_SET_BACK, 0.0))
        self.place = Pose(spot.x, spot.y, building.delivery.block.height, 0, 0, spot.yaw)
        things = {
            "mug": lambda: (self.mug.body, self.mug.foot) if self.mug else None,
            "person": lambda: self._person.sighting() if self._person else None,
        }
        self._detector = SimDetector(client, self.machine, scene.detector, things, noise)
        self.hardware = SimManipulator(client, self.machine, scene.sensors, self._detector, seed)
        self.hardware.errand = self._briefing(seed)

    def advance(self) -> None:
        """Work the scene's mechanisms, and step the physics."""
        if self._person:
            self._person.step(self.machine.pose)
        if self._blockage:
            self._blockage.step(self.machine.pose)
        if self._borrower:
            self._borrower.step("mug" in self._detector.seen)
        if self.mug:
            self.mug.update()
        super().advance()

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state. A mug is in no room while it is held, or once it is delivered."""
        mug, plan = self.mug, FloorPlan(self.building.rooms)
        match predicate, *objects:
            case "at", room if room in plan.zones:
                return plan.zone_at(*self.machine.pose[:2]) == room
            case "in_room", "mug", room if room in plan.zones:
                if mug is None or plan.zone_at(*mug.foot[:2]) != room:
                    return False
                return not (mug.held or self._delivered(mug))
            case "poised", "mug":
                return mug is not None and mug.between_fingers and not mug.held
            case "holding", "mug":
                return mug is not None and mug.held
            case "lifted", "mug":
                return mug is not None and mug.held and self._height_above_support(mug) > LIFTED
            case "delivered", "mug":
                return mug is not None and self._delivered(mug)
        return None

    def measures(self) -> Mapping[str, float]:
        """Count the times that the base touched anything, and measure how far the mug is from its place."""
        return {**super().measures(), **({"mug_error": self._miss(self.mug)} if self.mug else {})}

    def scenery(self) -> list[Shape]:
        """Draw the rooms, the blocks and the place."""
        return [*super().scenery(), Shape(self.place.x, self.place.y, 0, 0.2, 0.2, "#ffffff", is_disc=True)]

    def figures(self) -> dict[str, Shape]:
        """Draw the robot, and any mug, person and crate."""
        figures = super().figures()
        if self.mug:
            figures["mug"] = self.mug.figure()
        if sighting := self._person and self._person.sighting():
            _, pose = sighting
            figures["person"] = Shape(*pose.planar, 2 * PERSON_RADIUS, 2 * PERSON_RADIUS, "#d98a2b", is_disc=True)
        if self._blockage and self._blockage.crate:
            figures["crate"] = Shape.of(self._blockage.crate, "#8a4b2b")
        return figures

    def _delivered(self, mug: SimMug) -> bool:
        return self._miss(mug) < PLACE_TOLERANCE and mug.upright and mug.at_rest and not mug.held

    def _height_above_support(self, mug: SimMug) -> float:
        x, y, z = mug.foot[:3]
        footprint = grown(Area(x, y, x, y), RADIUS)
        return z - max((block.height for block in self.building.blocks if overlap(block.area, footprint)), default=0.0)

    def _miss(self, mug: SimMug) -> float:
        return math.dist(mug.foot[:3], self.place[:3])

    def _briefing(self, seed: int) -> Briefing:
        x, y, yaw = self.building.start.relative(self.place)
        return Briefing(rough_coordinates(self.building, seed), Pose(x, y, self.place.z, 0, 0, yaw))

    def view(self) -> CameraView:
        """Follow the robot from above, and come closer when it is near the mug's surface or the place."""
        return self._view_near(self.mug.foot if self.mug and not self.mug.held else self.place)
