"""The 2-D fetch as a Gymnasium vector environment, in which an episode is one call of a skill."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from errandry.mission.loader import Program
from errandry.selectors.base import Selector
from errandry_learners.composition.errands import Errand
from errandry_learners.composition.pilots import CUES, DOCK, GO_TO, SEARCH, SKILLS, Pilots
from errandry_learners.tabular.online import LearningSelector
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.vector import END_REWARD
from errandry_sim.scenes.errand_2d.flats import ROOMS
from errandry_sim.scenes.errand_2d.fleet import DOCKED, SENSING, Flags, Fleet, Rows
from errandry_sim.scenes.errand_2d.options import TARGETS
from errandry_sim.scenes.errand_2d.sites import Sites

FACING_COST = 0.4
"""For each radian between the heading and the target, while docking."""
WINDING_COST = 0.25
"""For each radian of net turn since the start. Spinning one way for a whole search would ruin the odometry."""


class Ending(NamedTuple):
    """How an errand truly went. `visits` counts the targets that it docked at, in their order."""

    visits: int
    contact: bool
    seconds: float
    success: bool


class ErrandEnv(VectorEnv[Reals, Reals, NDArray[Any]]):
    """A batch of robots on errands, whose calls a selector chooses. A `LearningSelector` learns as they go.

    Each call starts where the last ended, and each errand when the last has ended. The policy is shown the time, so
    nothing is truncated. The reward is `END_REWARD` for a call that truly did its job and less that for contact, with
    shaping by the true route (except in a search), `FACING_COST` and `WINDING_COST`.

    Attributes:
        firsts: How each robot's first errand ended, by its row. Those are on the first floors, one each.
    """

    def __init__(self, num_envs: int, sites: Sites, program: Program, selectors: Callable[[], Selector]) -> None:
        self.num_envs, self.metadata = num_envs, {"autoreset_mode": AutoresetMode.SAME_STEP}
        self._sites, self._program, self._all = sites, program, np.arange(num_envs)
        self.single_observation_space = Box(-np.inf, np.inf, (SENSING.beams + 4 + CUES + len(SKILLS),))
        self.single_action_space = Box(-1, 1, (2,))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._selectors = selectors
        self._errands: dict[int, Errand] = {}
        self._potential = np.zeros(num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Reals, dict[str, Any]]:
        """Start every robot anew."""
        super().reset(seed=seed)
        self.fleet = Fleet(self._sites, self.num_envs, self.np_random)
        self.pilots = Pilots(self.fleet.readings)
        self.firsts: dict[int, Ending] = {}
        self._start(self._all)
        return self.pilots.observations(), {"state": self.fleet.states()}

    def step(self, actions: Reals) -> tuple[Reals, Reals, Flags, Flags, dict[str, Any]]:
        """Hold each robot's action for one period."""
        progress, gap = self.fleet.drive(np.ascontiguousarray(actions, np.float32))
        self.pilots.observe()
        contact, final = self.fleet.readings.bumped.copy(), self.pilots.observations()
        reward, ended, success = self._settle(progress)
        info = {"state": self.fleet.states(), "gap": gap, "success": success, "collision": contact, "spl": 0 * gap}
        info.update(final_obs=final, _final_obs=ended)
        return self.pilots.observations(), reward.astype(np.float32), ended, np.zeros_like(ended), info

    def _ending(self, row: int) -> Ending:
        visits, contact = int(self.fleet.visits[row]), bool(self.fleet.readings.bumped[row])
        seconds = float(self.fleet.seconds[row])
        success = visits == len(TARGETS) and not contact and seconds <= self._program.max_seconds
        return Ending(visits, contact, seconds, success)

    def _finish(self, endings: dict[int, Ending]) -> None:
        if endings:
            for row, ending in endings.items():
                self.firsts.setdefault(row, ending)
            self.fleet.restart(rows := np.array(list(endings)))
            self.pilots.restart(rows)
            self._start(rows)

    def _start(self, rows: Rows) -> None:
        for row in rows.tolist():
            self._errands[row] = errand = Errand(self._program.tasks[0], self._selectors())
            if not errand.choose():
                raise ValueError("the selector has no first call")
        self._begin(rows)

    def _begin(self, rows: Rows) -> None:
        fleet, pilots = self.fleet, self.pilots
        for row in rows.tolist():
            action = self._errands[row].action
            pilots.begin(row, action.skill.name, **action.arguments)
        skill, room, target = pilots.skill[rows], pilots.room[rows], pilots.target[rows]
        fleet.aim(rows, np.where(skill == GO_TO, room, len(ROOMS) + target))
        self._potential = self._shaping()

    def _holds_target(self) -> Flags:
        holds: Flags = self._sites.target_rooms[self.fleet.floors, self.pilots.target] == self.pilots.room
        return holds

    def _shaping(self) -> NDArray[np.float64]:
        facing = abs(np.angle(self.fleet.targets[self._all, self.pilots.target])) * (self.pilots.skill == DOCK)
        return np.asarray(-FACING_COST * facing - WINDING_COST * abs(self.pilots.winding))

    def _settle(self, progress: Reals) -> tuple[Reals, Flags, Flags]:
        """Give the rewards, the episodes that have ended and those that succeeded, and start what follows them."""
        fleet, pilots = self.fleet, self.pilots
        ended, achieved = pilots.endings()
        docked = DOCKED.holds(fleet.targets[self._all, pilots.target], fleet.readings.velocity)
        success = achieved & np.choose(pilots.skill, [fleet.inside(pilots.room), self._holds_target(), docked])
        before, self._potential = self._potential, self._shaping()
        reward = progress * (pilots.skill != SEARCH) + self._potential - before
        reward += END_REWARD * success - END_REWARD * fleet.readings.bumped
        endings, going_on = {}, []
        for row in np.flatnonzero(ended).tolist():
            if ending := self._conclude(row, bool(achieved[row])):
                endings[row] = ending
            else:
                going_on.append(row)
        if going_on:
            self._begin(np.array(going_on))
        self._finish(endings)
        return reward, ended, success

    def _conclude(self, row: int, achieved: bool) -> Ending | None:
        """End a call, and choose the next. If there is none, give the errand's ending."""
        errand, failure, ending = self._errands[row], self.pilots.failure(row, achieved), self._ending(row)
        before = errand.state
        errand.conclude(failure, achieved)
        done = errand.task.goal.holds(errand.state)
        if isinstance(errand.selector, LearningSelector):
            lost = ending.contact or (done and ending.visits < len(TARGETS))
            errand.selector.update(before, errand.action, errand.state, not failure, lost)
        spent = len(errand.context.steps) >= self._program.max_skills or ending.seconds >= self._program.max_seconds
        if done or ending.contact or spent or not errand.choose():
            return ending._replace(success=ending.success and done)
        return None
