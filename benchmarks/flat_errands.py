"""The baseline of the composition study: the 2-D fetch with no skills, and one reward for the whole errand."""

from dataclasses import replace

import numpy as np

from errandry.navigation import NAVIGATION_PERIOD
from errandry_learners.composition.environments import ErrandEnv
from errandry_learners.composition.pilots import NO_SKILL
from errandry_learners.composition.training import SKILL_RECIPE, Errands
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.vector import END_REWARD
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.fleet import Flags, Rows
from errandry_sim.scenes.errand_2d.options import TARGETS


class FlatEnv(ErrandEnv):
    """No skills and no selector: the one reward is for the whole errand. The policy is told which target is next."""

    def _start(self, rows: Rows) -> None:
        self.pilots.skill[rows], self.pilots.max_steps[rows] = NO_SKILL, self._program.max_seconds / NAVIGATION_PERIOD
        self.fleet.aim(rows, np.full(len(rows), len(ROOMS)))

    def _settle(self, progress: Reals) -> tuple[Reals, Flags, Flags]:
        fleet, pilots = self.fleet, self.pilots
        done, contact = fleet.visits == len(TARGETS), fleet.readings.bumped.copy()
        if len(rows := np.flatnonzero((fleet.visits > pilots.target) & ~done)):
            pilots.target[rows] = fleet.visits[rows]
            fleet.aim(rows, len(ROOMS) + pilots.target[rows])
        ended = done | contact | (pilots.steps >= pilots.max_steps)
        self._finish({row: self._ending(row) for row in np.flatnonzero(ended).tolist()})
        return END_REWARD * (done & ~contact), ended, done & ~contact


FLAT_RECIPE = replace(SKILL_RECIPE, step_cost=0.0, collision_cost=0.0, closeness_cost=0.0, discount=0.999, trace=0.97)
"""Its one reward comes hundreds of steps after the start."""


class FlatErrands(Errands):
    """The errands in the flat environment, which asks no selector."""

    def environment(self, robots, selectors):
        return FlatEnv(robots, self.sites, self.mission.program(), selectors)
