"""The composition study's errands, with tallies, and its baseline: no skills, and one reward for the whole errand."""

from dataclasses import replace

import numpy as np

from errandry.navigation import NAVIGATION_PERIOD
from errandry_learners.composition.environments import ErrandEnv
from errandry_learners.composition.pilots import NO_SKILL, SEARCH, SKILLS
from errandry_learners.composition.training import SKILL_RECIPE, Errands
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.vector import END_REWARD
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.fleet import Flags, Rows
from errandry_sim.scenes.errand_2d.options import TARGETS


class ScoredEnv(ErrandEnv):
    """Errands with tallies.

    Attributes:
        totals: How many errands have ended, how many of those had docked at the mug, and how many succeeded.
        scores: For each skill, its calls in first errands and how many did their job. A search counts only in the
            room that holds its target, and only if that is out of view at the start.
    """

    def reset(self, **options):
        self.totals, self.scores = np.zeros(3, int), np.zeros((len(SKILLS), 2), int)
        self._counts = np.zeros(self.num_envs, bool)
        return super().reset(**options)

    def _begin(self, rows):
        super()._begin(rows)
        is_hidden_here = self._holds_target()[rows] & ~self.fleet.visible[rows, self.pilots.target[rows]]
        is_first = np.array([row not in self.firsts for row in rows.tolist()])
        self._counts[rows] = is_first & ((self.pilots.skill[rows] != SEARCH) | is_hidden_here)

    def _settle(self, progress):
        skills, counts = self.pilots.skill.copy(), self._counts.copy()
        reward, ended, success = super()._settle(progress)
        for row in np.flatnonzero(ended & counts):
            self.scores[skills[row]] += 1, success[row]
        return reward, ended, success

    def _finish(self, endings):
        for ending in endings.values():
            self.totals += 1, ending.visits > 0, ending.success
        super()._finish(endings)


class ScoredErrands(Errands):
    """The errands in the environment with tallies."""

    def environment(self, robots, selectors):
        return ScoredEnv(robots, self.sites, self.mission.program(), selectors)


class FlatEnv(ScoredEnv):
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
