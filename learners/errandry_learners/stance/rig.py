"""The handling skills in PyBullet, without the executive, for training, the benchmarks and the tests."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, Self

import numpy as np

from errandry.navigation import Pose2
from errandry_sim.buildings.building import Building
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.robots.manipulator import LIMITS
from errandry_sim.scenes.building.scene import BuildingScene
from errandry_sim.scenes.building.world import BuildingWorld
from errandry_skills.fetch import Manipulator, approach
from errandry_skills.navigation.classical import ClassicalNavigator


class GraspRig:
    """A seed's building, with the robot at rest near the mug and facing it. `watch` is called after every tick.

    The robot starts `distance` from the mug and at most `oblique` from the normal of its surface, where there is room.
    With `clear`, there is room all the way to the surface too. A seed that has no such place raises `LookupError`.
    """

    def __init__(
        self, seed: int, distance: float = 2.0, oblique: float = 0.5, clear: bool = True, **options: Any
    ) -> None:
        scene = BuildingScene(**options)
        self.world = BuildingWorld(scene, _staged(scene, seed, distance, oblique, clear), seed)
        self.robot = Manipulator(self.world.hardware, ClassicalNavigator(LIMITS))
        self.watch: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.world.close()

    def tick(self, count: int = 1) -> None:
        """Run the controllers and the physics."""
        for _ in range(count):
            self.robot.update()
            self.world.step()
            self.watch()

    def run(self, *skills: Callable[..., Any], halt_after: int | None = None) -> None:
        """Run skills in turn. As under the executive, each starts a tick after the last one ended."""
        for skill in skills:
            body = skill(self.robot, "mug", *["kitchen"] * (skill is approach))
            for _ in islice(body, halt_after):
                self.tick()
            body.close()
            self.tick()


@lru_cache(1)
def _staged(scene: BuildingScene, seed: int, distance: float, oblique: float, clear: bool) -> Building:
    """Give the seed's building, with its start moved."""
    building = scene.building(seed)
    survey = BuildingWorld(scene, building, seed)
    foot = survey.mug.foot if survey.mug else None
    survey.close()
    if foot is None:
        raise LookupError("no mug")
    mug, floor, random = Pose2(foot.x, foot.y), Floor.of(grid_of(building)), np.random.default_rng(seed)
    normal = min(building.surfaces, key=lambda surface: surface.front.distance(mug)).front.yaw
    for angle in normal + random.uniform(-oblique, oblique, 50):
        ray = mug._replace(yaw=angle)
        rooms = [floor.clearance(ray.compose(Pose2(along, 0)), 1.0) for along in np.linspace(0.75, distance, 20)]
        if rooms[-1] > LIMITS.radius + 0.15 and min(rooms) > (LIMITS.radius + 0.15 if clear else 0.05):
            return replace(building, start=ray.compose(Pose2(distance, 0, math.pi + random.uniform(-0.2, 0.2))))
    raise LookupError("no room to start")
