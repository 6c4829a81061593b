"""The `errand_2d` scene as the executive runs it: a fleet of one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from errandry.navigation import NAVIGATION_PERIOD
from errandry.scene import Shape, Simulation
from errandry_sim.buildings.episodes import LIMITS
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.fleet import Fleet, Readings
from errandry_sim.scenes.errand_2d.options import TARGETS, ErrandOptions
from errandry_sim.scenes.errand_2d.sites import lay_out

_TARGET_COLOURS = ("#d9362b", "#2e9e5b")


class FleetBase:
    """The one robot's hardware. An `action` holds for one tick, so the base brakes unless something drives it."""

    period = NAVIGATION_PERIOD
    time = 0.0

    def __init__(self, readings: Readings) -> None:
        self.readings, self.action = readings, np.zeros((1, 2), np.float32)


class ErrandWorld(Simulation):
    """One robot on one floor, with a referee for `at`, `visited` and `bumped`."""

    UNSAVED = ("_blocks",)
    hardware: FleetBase

    def __init__(self, scene: ErrandOptions, seed: int) -> None:
        self._blocks = scene.building(seed).blocks
        self.fleet = Fleet(lay_out(scene, [seed]), 1, np.random.default_rng(seed))
        self.hardware = FleetBase(self.fleet.readings)

    def step(self) -> None:
        """Drive for one period."""
        self.fleet.drive(self.hardware.action)
        self.hardware.action[:] = 0
        self.hardware.time = float(self.fleet.seconds[0])

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact from the true state. A visit counts only in its turn, and with no contact."""
        bumped = bool(self.fleet.readings.bumped[0])
        match predicate, *objects:
            case ["at", room] if room in ROOMS:
                return bool(self.fleet.inside(np.array([ROOMS.index(room)]))[0])
            case ["visited", target] if target in TARGETS:
                return bool(self.fleet.visits[0] > TARGETS.index(target)) and not bumped
            case ["bumped"]:
                return bumped
        return None

    def measures(self) -> dict[str, float]:
        """Give the contacts, and how far the odometry has drifted (m)."""
        robot = self.fleet.robots[0]
        error = np.linalg.norm((robot["pose"] - robot["odometry"])[:2])
        return {"base_contacts": float(self.fleet.readings.bumped[0]), "odometry_error": float(error)}

    def scenery(self) -> list[Shape]:
        """Draw the blocks and the targets."""
        places = zip(self.fleet.sites.targets[0].tolist(), _TARGET_COLOURS, strict=True)
        targets = [Shape(place.real, place.imag, 0, 0.2, 0.2, colour, is_disc=True) for place, colour in places]
        return [*(Shape.of(block.area, "#7b818a") for block in self._blocks), *targets]

    def figures(self) -> dict[str, Shape]:
        """Draw the robot."""
        x, y, yaw = self.fleet.robots["pose"][0].tolist()
        return {"robot": Shape(x, y, yaw, 2 * LIMITS.radius, 2 * LIMITS.radius, "#2a6fdb", is_disc=True)}

    def picture(self, width: int, height: int) -> NDArray[np.uint8]:
        """Draw the floor from above."""
        image, areas = Image.new("RGB", (width, height), "white"), [block.area for block in self._blocks]
        scale = min(width / max(a.x_max for a in areas), height / max(a.y_max for a in areas))
        pen = ImageDraw.Draw(image)
        for x, y, _, length, depth, colour, is_disc in (*self.scenery(), *self.figures().values()):
            corners = [scale * each for each in (x - length / 2, y - depth / 2, x + length / 2, y + depth / 2)]
            (pen.ellipse if is_disc else pen.rectangle)(corners, colour)
        return np.array(image.transpose(Image.Transpose.FLIP_TOP_BOTTOM))

    def close(self) -> None:
        """Do nothing, as there is nothing to free."""
