"""The handling skills in PyBullet, without the executive, for the benchmark and the tests."""

import math
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from errandry import Failed
from errandry.navigation import BaseLimits, Pose2
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.fetch.scene import BuildingScene
from errandry_sim.fetch.world import FetchWorld
from errandry_skills.control.body import Manner
from errandry_skills.fetch import Manipulator, approach, grasp, lift
from errandry_skills.navigation.classical import ClassicalNavigator

LIMITS = BaseLimits()
IN_TURN = Manner(overlap=0, braking=5.0)
"""Drive, stop and reach. From a standing base the hand can brake harder; beyond this it gains nothing."""


class Rig:
    """A seed's building, with the robot at rest near the mug and facing it. `watch` is called after every tick.

    The robot starts `distance` from the mug and at most `oblique` from the normal of its surface, where there is room.
    With `clear`, there is room all the way to the surface too. A seed that has no such place raises `LookupError`.
    """

    def __init__(self, seed, distance=2.0, oblique=0.5, clear=True, **options):
        scene = BuildingScene(**options)
        building = scene.building(seed)
        survey = FetchWorld(scene, building, seed)
        mug = Pose2(*survey.mug.foot[:2])
        survey.close()
        start = _start(building, mug, distance, oblique, clear, np.random.default_rng(seed))
        self.world = FetchWorld(scene, replace(building, start=start), seed)
        self.robot = Manipulator(self.world.hardware, ClassicalNavigator(LIMITS))
        self.watch = lambda: None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.world.close()

    def tick(self, count=1):
        for _ in range(count):
            self.robot.update()
            self.world.step()
            self.watch()

    def run(self, *skills, halt_after=None):
        """Run skills in turn. As under the executive, each starts a tick after the last one ended."""
        for skill in skills:
            body = skill(self.robot, "mug", *["kitchen"] * (skill is approach))
            for _ in islice(body, halt_after):
                self.tick()
            body.close()
            self.tick()


def _start(building, mug, distance, oblique, clear, random):
    floor = Floor.of(grid_of(building))
    normal = min(building.surfaces, key=lambda surface: surface.front.distance(mug)).front.yaw
    for angle in normal + random.uniform(-oblique, oblique, 50):
        ray = mug._replace(yaw=angle)
        rooms = [floor.clearance(ray.compose(Pose2(along, 0)), 1.0) for along in np.linspace(0.75, distance, 20)]
        if rooms[-1] > LIMITS.radius + 0.15 and min(rooms) > (LIMITS.radius + 0.15 if clear else 0.05):
            return ray.compose(Pose2(distance, 0, math.pi + random.uniform(-0.2, 0.2)))
    raise LookupError("no room to start")


class Race(NamedTuple):
    """Seconds until the mug was held, and the least in which the base alone could have driven to the same stance."""

    success: bool
    seconds: float
    drive: float


def race(seed, manner=None):
    """Approach and grasp from 2 m. It is a success if the mug is then lifted, with the base touching nothing."""
    try:
        rig = Rig(seed)
    except LookupError:
        return None
    with rig:
        rig.robot.body.manner = manner or Manner()
        try:
            rig.run(approach, grasp)
            seconds, distance = rig.robot.time, rig.world.machine.pose.distance(rig.world.building.start)
            rig.run(lift)
        except Failed:
            return Race(False, math.nan, math.nan)
        drive = distance / LIMITS.speed + LIMITS.speed / LIMITS.acceleration
        return Race(rig.world.mug.held and not rig.world.bumps, seconds, drive)
