"""A mission as a Gymnasium environment over skills."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from numpy.typing import NDArray

from errandry.errors import InputError
from errandry.mission.loader import Mission, load
from errandry.training import TRAINING_SEEDS
from errandry_learners.attempts import TaskEpisode
from errandry_learners.objective import objective_of

Observation = NDArray[np.float32]
_LARGEST = 1e6


class MissionEnv(gymnasium.Env[Observation, int]):
    """A mission as an environment in which one step is one skill, on any backend.

    The observation is the `learning:` section's features or, with none, a 0 or 1 for each fact and then each quantity.
    `action_names` and `observation_names` label the spaces. The mask is in `info["action_mask"]` and from
    `action_masks()`. The reward's shaping assumes that the learner's γ is `discount`.

    Args:
        task: Which of the mission's `achieve` nodes, counting from 0.
        timed: Charge by each skill's duration, which is also `info["length"]`.
    """

    def __init__(
        self, mission: Mission | str | Path, backend: str = "model", task: int = 0, timed: bool = False
    ) -> None:
        self.mission = mission if isinstance(mission, Mission) else load(mission)
        tasks = self.mission.program().tasks
        if not 0 <= task < len(tasks):
            raise InputError(f"the mission has no goal or `achieve` node number {task}", self.mission.file.where)
        self.spec = EnvSpec("errandry/Mission-v0", lambda **_: MissionEnv(mission, backend, task, timed))
        self._task, self._backend, self._timed = task, backend, timed
        self._attempt: TaskEpisode | None = None
        self._checked = objective = objective_of(tasks[task])
        self.action_names, self.discount = list(objective.actions), objective.section.discount
        facts = tasks[task].model.facts
        if tasks[task].is_stand_in and not objective.features:
            cause = "the facts do not show this node's goal; give `features` that do, such as with wanted(FACT)"
            raise InputError(cause, tasks[task].where)
        flags = [] if objective.features else facts.among((1 << len(facts.listed)) - 1)
        quantities = [] if objective.features else [facts.listed[index] for index in facts.fluents]
        self._columns = {fact: number for number, fact in enumerate([*flags, *quantities])}
        self.observation_names = [each.name for each in objective.features] or list(map(str, self._columns))
        is_flag = np.arange(len(self.observation_names)) < len(flags)
        low, high = (np.where(is_flag, *pair).astype(np.float32) for pair in ((0, -_LARGEST), (1, _LARGEST)))
        self.observation_space = gymnasium.spaces.Box(low, high, dtype=np.float32)
        self.action_space = gymnasium.spaces.Discrete(len(self.action_names))  # type: ignore[assignment]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Start an attempt in the world of this seed or, with none, of a training seed."""
        super().reset(seed=seed)
        self.close()
        world = int(self.np_random.integers(TRAINING_SEEDS)) if seed is None else seed
        self._attempt = attempt = TaskEpisode(self.mission, self._task, self._backend, world, self._timed)
        if attempt.objective.task.is_stand_in:
            raise InputError(f"with seed {world} on {self._backend}, the node gets no order, or no value for its goal")
        self._check_spaces()
        return self._observe(), {"action_mask": self.action_masks().astype(np.int8)}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Run a skill. The attempt terminates at the goal or a dead end, and is truncated at the mission's limits."""
        attempt = self._running
        if not 0 <= action < len(self.action_names):
            raise gymnasium.error.InvalidAction(f"{action} is not in {self.action_space}")
        transition = attempt.act(int(action))
        self._check_spaces()
        info = {
            "action_mask": self.action_masks().astype(np.int8),
            "outcome": attempt.latest.outcome,
            "reason": attempt.latest.reason,
            "length": transition.length,
            "is_success": attempt.view.done,
        }
        return self._observe(), transition.reward, attempt.terminated, attempt.truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Tell which actions can start."""
        mask = np.zeros(len(self.action_names), np.bool_)
        mask[list(self._running.view.able)] = True
        return mask

    def close(self) -> None:
        """End the attempt, and free its backend."""
        attempt, self._attempt = self._attempt, None
        if attempt is not None:
            attempt.rehearsal.close()

    @property
    def _running(self) -> TaskEpisode:
        if self._attempt is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._attempt

    def _check_spaces(self) -> None:
        objective = self._running.objective
        if objective is not self._checked:
            facts = () if objective.features else objective.task.model.facts.listed
            if objective.actions != self.action_names or not self._columns.keys() >= set(facts):
                seed = self._running.rehearsal.context.seed
                raise InputError(f"the world of seed {seed} has other objects; use `actions: skills` and `features`")
            self._checked = objective

    def _observe(self) -> Observation:
        state, objective = self._running.state, self._running.objective
        if objective.features:
            values = np.array([feature.value(state) for feature in objective.features])
        else:
            facts, values = objective.task.model.facts, np.zeros(len(self._columns))
            values[[self._columns[fact] for fact in facts.among(state)]] = 1
            for index, fluent in facts.fluents.items():
                values[self._columns[facts.listed[index]]] = fluent.value(state)
        return np.array(np.nan_to_num(values).clip(-_LARGEST, _LARGEST), np.float32)
