"""The cubes, the table and its boxes, and where each cube truly is."""

import math
import random
from collections.abc import Sequence
from functools import partial

from errandry.hardware import Pose
from errandry_sim.bullet.client import Client
from errandry_sim.robots.arm import pads
from errandry_sim.scenes.door_lane.disturbances import Grease, Nudges, Slips
from errandry_sim.scenes.door_lane.options import MAX_PHYSICAL_CUBES, DoorLaneOptions
from errandry_sim.scenes.door_lane.plan import FLOOR_PLAN

PAINTS = {"red": "0.88 0.2 0.18", "green": "0.2 0.68 0.3", "blue": "0.16 0.42 0.9", "purple": "0.62 0.3 0.8"}
SIDE = 0.03

TABLE = Pose(5.955, 0.0, 0.23, 0.0, 0.0, 0.0)
TABLE_DEPTH, TABLE_WIDTH = 0.14, 0.5
BOX_X, BOX_SPACING = 5.965, 0.1
BOX_DEPTH, BOX_WIDTH = 0.12, 0.096
INSIDE_BOX = BOX_DEPTH - 0.01, BOX_WIDTH - 0.01
"""Within its walls, so that a cube which is perched on one does not count."""
SUNK = 0.1
"""Metres from the table's top down to the base of a deep box."""

ARM_X = 0.14
SCATTER_RADII = (0.12, 0.245)
SCATTER_BEARING = 1.75
"""Cubes start on a sector about the arm's yaw axis, this many radians to either side."""
FOOT_TRACKS = (0.075, 0.195)
"""No cube starts between these distances from the centre line, where the feet will tread."""
SCATTER_SPACING = 0.064
DRAWS = 200

BACK = (0.19, 0.105, 0.055)
"""Half the length and width of the space over the trunk, and the height at which it starts."""


class Cubes:
    """Everything in the scene that is sorted, or sorted into."""

    def __init__(self, client: Client, robot: int, scene: DoorLaneOptions, seed: int) -> None:
        self._client = client
        self._robot = robot
        self._pads = pads(client, robot)
        self._fixtures = {"table": TABLE}
        self._colours = {"table": "brown"}
        load = partial(client.load, fixed=True, rigid=True, sunk=SUNK if scene.boxes == "deep" else 0)
        well = BOX_DEPTH, BOX_SPACING * len(PAINTS)
        load("table.urdf", TABLE[:3], depth=TABLE_DEPTH, width=TABLE_WIDTH, height=TABLE.z, well=well)
        for place, (colour, paint) in enumerate(PAINTS.items()):
            box = TABLE._replace(x=BOX_X, y=BOX_SPACING * ((len(PAINTS) - 1) / 2 - place))
            load("box.urdf", box[:3], depth=BOX_DEPTH, width=BOX_WIDTH, paint=paint)
            self._fixtures[f"{colour}_box"] = box
            self._colours[f"{colour}_box"] = colour

        rng = random.Random(f"cubes {seed}")
        colours = rng.sample(list(PAINTS) * (MAX_PHYSICAL_CUBES // len(PAINTS)), scene.cubes)
        self.bodies: dict[str, int] = {}
        for name, colour, (x, y) in zip(scene.cube_names, colours, _scatter(scene.cubes, rng), strict=True):
            yaw = rng.uniform(-math.pi, math.pi)
            self.bodies[name] = client.load(
                "cube.urdf", (x, y, SIDE / 2), yaw, rigid=True, side=SIDE, paint=PAINTS[colour]
            )
            self._colours[name] = colour

        cubes, chances = list(self.bodies.values()), scene.disturbances
        self.slips = Slips(client, robot, cubes, chances.slip, random.Random(f"slips {seed}"))
        self.nudges = Nudges(client, robot, cubes, chances.nudge, random.Random(f"nudges {seed}"))
        self.grease = Grease(self.slips, client, robot, cubes, chances.grease, random.Random(f"grease {seed}"))

    def step(self) -> None:
        """Let the disturbances act. Call it once a control tick."""
        self.slips.step()
        self.nudges.step()
        self.grease.step()

    def pose(self, name: str) -> Pose:
        """The true pose of a cube's centre, or of the middle of a box or of the table, level with the table's top."""
        return self._fixtures.get(name) or self._client.pose(self.bodies[name])

    def colour(self, name: str) -> str:
        """The thing's colour."""
        return self._colours[name]

    def truth(self, predicate: str, objects: Sequence[str]) -> bool | None:
        """Read a fact about a cube from the true state. None for any other fact."""
        match predicate, *objects:
            case "holding" | "on_back" | "on_table" | "in_box" | "lost", cube if cube in self.bodies:
                return self._place(cube) == predicate
            case "on_floor", cube, zone if cube in self.bodies and zone in FLOOR_PLAN.zones:
                return self._place(cube) == predicate and FLOOR_PLAN.zone_at(*self.pose(cube)[:2]) == zone
        return None

    def _place(self, cube: str) -> str:
        """Name the one predicate that holds. A falling cube belongs to what is under it."""
        pose = self.pose(cube)
        if self._pads <= self._client.touched(self.bodies[cube]):
            return "holding"
        if _over(pose, self._fixtures[f"{self._colours[cube]}_box"], *INSIDE_BOX, (-SUNK, 2 * SIDE)):
            return "in_box"
        if _over(pose, TABLE, TABLE_DEPTH, TABLE_WIDTH, (-SUNK, 0.0)):
            return "lost"
        if _over(pose, TABLE, TABLE_DEPTH, TABLE_WIDTH):
            return "on_table"
        from_world = self._client.invertTransform(*self._client.getBasePositionAndOrientation(self._robot))
        (x, y, z), _ = self._client.multiplyTransforms(*from_world, pose[:3], (0, 0, 0, 1))
        return "on_back" if abs(x) < BACK[0] and abs(y) < BACK[1] and z > BACK[2] else "on_floor"


def _over(cube: Pose, base: Pose, depth: float, width: float, heights: tuple[float, float] = (0.0, math.inf)) -> bool:
    is_level = heights[0] < cube.z - base.z < heights[1]
    return is_level and abs(cube.x - base.x) < depth / 2 and abs(cube.y - base.y) < width / 2


def _scatter(count: int, rng: random.Random) -> list[tuple[float, float]]:
    """Draw places that the lying robot can reach, far enough apart for the open fingers to pass between."""
    while True:
        places: list[tuple[float, float]] = []
        for _ in range(DRAWS):
            radius, bearing = rng.uniform(*SCATTER_RADII), rng.uniform(-SCATTER_BEARING, SCATTER_BEARING)
            x, y = ARM_X + radius * math.cos(bearing), radius * math.sin(bearing)
            in_tracks = FOOT_TRACKS[0] < abs(y) < FOOT_TRACKS[1]
            if not in_tracks and all(math.dist((x, y), other) > SCATTER_SPACING for other in places):
                places.append((x, y))
                if len(places) == count:
                    return places
