"""The `rounds` scene, running in PyBullet."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from errandry.hardware import Pose
from errandry.hardware.manipulator import Site
from errandry.scene import Area, FloorPlan, Shape
from errandry_sim.buildings.areas import grown
from errandry_sim.buildings.floor import grid_of
from errandry_sim.buildings.interior import add_box
from errandry_sim.bullet.camera import CameraView
from errandry_sim.robots.manipulator_sensors import SimCourier, SimDetector
from errandry_sim.scenes.building.indoors import IndoorWorld
from errandry_sim.scenes.building.mug import SET_BACK, SimMug
from errandry_sim.scenes.rounds.battery import SimBattery
from errandry_sim.scenes.rounds.layout import SPOT_SET_BACK, building_of, counters, spot, stations
from errandry_sim.scenes.rounds.options import RoundsOptions

SIDEWAYS = 0.03
"""Metres along the counter by which a mug may start off its spot."""
STANDING = 0.01
"""Metres from a counter's height within which a mug's foot is on it."""
DOCK_SIDE = 0.7


class RoundsWorld(IndoorWorld):
    """The robot, its dock, the building and the mugs, in a physics server of their own."""

    UNSAVED = (*IndoorWorld.UNSAVED, "_counters")
    hardware: SimCourier
    origin = (0.0, 0.0, 0.0)

    def __init__(self, scene: RoundsOptions, seed: int, gui: bool = False) -> None:
        rooms, mugs, _ = scene.draw(seed)
        super().__init__(building := building_of(seed, len(rooms)), gui)
        client, dock = self.client, building.start
        self._counters = counters(building)
        self._dock = grown(Area(dock.x, dock.y, dock.x, dock.y), DOCK_SIDE / 2)
        add_box(client, self._dock, -0.01, 0, (0.95, 0.75, 0.15))
        spots = {(mug, room): spot(self._counters[room], n) for n, mug in enumerate(mugs) for room in rooms}
        scatter, noise = np.random.default_rng(seed).spawn(2)
        self.mugs = {mug: SimMug(client, self.machine, _near(spots[mug, room], scatter)) for mug, room in mugs.items()}
        self.battery = SimBattery(self.machine, dock, scene.battery)

        things = {mug: partial(self._sighting, mug) for mug in mugs}
        detector = SimDetector(client, self.machine, scene.detector, things, noise)
        self.hardware = SimCourier(client, self.machine, scene.sensors, detector, seed)
        self.hardware.battery = self.battery
        self.hardware.site = Site(grid_of(building), dock, stations(building), spots, mugs)

    def advance(self) -> None:
        """Work the battery, and step the physics."""
        self.battery.step()
        for mug in self.mugs.values():
            mug.update()
        super().advance()

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state."""
        match predicate, *objects:
            case "at", room if room in self._counters:
                return FloorPlan(self.building.rooms).zone_at(*self.machine.pose[:2]) == room
            case "holding", mug if mug in self.mugs:
                return self.mugs[mug].held
            case "lies_in", mug, room if mug in self.mugs and room in self._counters:
                return self._stands_on_counter(self.mugs[mug], room)
        return None

    def measures(self) -> Mapping[str, float]:
        """Count collisions, and give the lowest charge, the charge used, and the worst error of the robot's pose."""
        charge = {"lowest_charge": self.battery.lowest, "charge_used": self.battery.used}
        return {**super().measures(), **charge, "localisation_error": self.hardware.worst_error}

    def scenery(self) -> list[Shape]:
        """Draw the rooms, the blocks and the dock."""
        return [*super().scenery(), Shape.of(self._dock, "#f2bf26")]

    def figures(self) -> dict[str, Shape]:
        """Draw the robot and the mugs."""
        return super().figures() | {name: mug.figure() for name, mug in self.mugs.items()}

    def view(self) -> CameraView:
        """Follow the robot from above, and come closer when it is near a counter."""
        fronts = (counter.front for counter in self._counters.values())
        return self._view_near(min(fronts, key=self.machine.pose.distance))

    def _sighting(self, mug: str) -> tuple[int, Pose]:
        return self.mugs[mug].body, self.mugs[mug].foot

    def _stands_on_counter(self, mug: SimMug, room: str) -> bool:
        (x, y, z, *_), (top, height, _) = mug.foot, self._counters[room].block
        is_on = top.x_min < x < top.x_max and top.y_min < y < top.y_max and abs(z - height) < STANDING
        return is_on and mug.upright and mug.at_rest and not mug.held


def _near(place: Pose, rng: np.random.Generator) -> Pose:
    """Draw where somebody has left a mug, and the direction of its handle."""
    x, y, _ = place.planar.shifted(SPOT_SET_BACK - rng.uniform(*SET_BACK), rng.uniform(-SIDEWAYS, SIDEWAYS))
    return place._replace(x=x, y=y, yaw=rng.uniform(-math.pi, math.pi))
