"""The handling skills in PyBullet, with no mission, for training, the benchmarks and the tests."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from errandry.navigation import Pose2
from errandry.scene import Scene
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.rig import Rig
from errandry_sim.robots.manipulator import LIMITS
from errandry_sim.scenes.building.scene import BuildingScene
from errandry_sim.scenes.building.world import BuildingWorld
from errandry_skills.fetch import Manipulator, approach
from errandry_skills.navigation.classical import ClassicalNavigator


class GraspRig(Rig[BuildingWorld, Manipulator]):
    """A seed's building, with the robot at rest near the mug and facing it.

    The robot starts `distance` from the mug and at most `oblique` from the normal of its surface, where there is room.
    With `clear`, there is room all the way to the surface too. A seed that has no such place raises `LookupError`.
    """

    def __init__(
        self, seed: int, distance: float = 2.0, oblique: float = 0.5, clear: bool = True, **options: Any
    ) -> None:
        scene = BuildingScene(**options)
        staged = _StagedScene(options=scene, start=_start_near_mug(scene, seed, distance, oblique, clear))
        super().__init__(staged, lambda hardware: Manipulator(hardware, ClassicalNavigator(LIMITS)), seed)

    def run(self, *skills: Callable[..., Any], halt_after: int | None = None) -> None:
        """Run skills on the mug in the kitchen, in turn, with a tick after each."""
        for skill in skills:
            objects = ("mug", "kitchen") if skill is approach else ("mug",)
            self.perform(skill(self.robot, *objects), halt_after)
            self.tick()


class _StagedScene(Scene):
    options: BuildingScene
    start: Pose2

    def simulate(self, seed: int, gui: bool) -> BuildingWorld:
        return BuildingWorld(self.options, replace(self.options.building(seed), start=self.start), seed)


@lru_cache(1)
def _start_near_mug(scene: BuildingScene, seed: int, distance: float, oblique: float, clear: bool) -> Pose2:
    building = scene.building(seed)
    survey = BuildingWorld(scene, building, seed)
    foot = survey.mug.foot if survey.mug else None
    survey.close()
    if foot is None:
        raise LookupError("no mug")
    mug, floor, rng = Pose2(foot.x, foot.y), Floor.of(grid_of(building)), np.random.default_rng(seed)
    normal = min(building.surfaces, key=lambda surface: surface.front.distance(mug)).front.yaw
    for angle in normal + rng.uniform(-oblique, oblique, 50):
        ray = mug._replace(yaw=angle)
        rooms = [floor.clearance(ray.compose(Pose2(along, 0)), 1.0) for along in np.linspace(0.75, distance, 20)]
        if rooms[-1] > LIMITS.radius + 0.15 and min(rooms) > (LIMITS.radius + 0.15 if clear else 0.05):
            return ray.compose(Pose2(distance, 0, math.pi + rng.uniform(-0.2, 0.2)))
    raise LookupError("no room to start")
