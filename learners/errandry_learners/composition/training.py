"""Training and scoring on the 2-D fetch, in the batched simulator."""

import random
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from errandry.mission.loader import Mission, load
from errandry.selectors.base import Episode, Selector
from errandry_learners.composition.environments import ErrandEnv
from errandry_learners.composition.pilots import CUES, SKILLS
from errandry_learners.navigation import runs
from errandry_learners.navigation.driving import Drivers
from errandry_learners.navigation.network import NavigationPolicy
from errandry_learners.navigation.ppo import PpoTraining
from errandry_learners.navigation.settings import Settings
from errandry_learners.tabular.online import LearningSelector
from errandry_sim.scenes.errand_2d.scene import ErrandScene
from errandry_sim.scenes.errand_2d.sites import Sites, lay_out

SKILL_RECIPE = Settings(cues=CUES, skills=len(SKILLS), pool=1000, collision_cost=10.0, steps=23_500_000)
SELECTOR_STEPS = 512_000

_SELECTOR_ROBOTS = 64
"""Few, so that each errand can use what earlier ones have taught."""
_TRIAL_FLOORS = 16


@dataclass
class Errands:
    """The mission on the floors of some seeds."""

    seeds: Sequence[int]
    mission: Mission

    @classmethod
    def of(cls, seeds: Sequence[int], floor: str = "flat") -> "Errands":
        """Set up the built-in mission on the floors of some seeds."""
        return cls(seeds, load("fetch_2d", settings={"world.floor": floor}))

    @cached_property
    def sites(self) -> Sites:
        """The floors."""
        assert isinstance(self.mission.scene, ErrandScene)
        return lay_out(self.mission.scene, self.seeds)

    def selectors(self, name: str, model: Path | None = None) -> Callable[[], Selector]:
        """Give what makes a registered selector for each errand."""
        factory, episode = self.mission.registry.get("selector", name), Episode(random.Random(0), model)
        task = self.mission.program().tasks[0]
        return lambda: factory(task, episode)

    def environment(self, robots: int, selectors: Callable[[], Selector]) -> ErrandEnv:
        """Make the environment in which each errand gets one of these selectors."""
        return ErrandEnv(robots, self.sites, self.mission.program(), selectors)

    def train(
        self,
        training: PpoTraining,
        selectors: Callable[[], Selector],
        out: Path,
        on_update: Callable[[PpoTraining], None] = lambda _: None,
    ) -> ErrandEnv:
        """Train a policy on the calls that the selectors make, and write it. Give the environment."""
        env = self.environment(training.policy.settings.environments, selectors)
        runs.run(training, out, on_update, env, lambda policy: self.reaches_goal(policy, selectors))
        return env

    def train_selector(
        self, policy: NavigationPolicy, learner: LearningSelector, steps: int
    ) -> Generator[int, None, None]:
        """Let a selector learn over frozen skills, giving the count of steps so far."""
        env = self.environment(_SELECTOR_ROBOTS, lambda: learner)
        yield from takewhile(lambda taken: taken <= steps, play(policy, env, policy.settings.seed))

    def learner(self, seed: int) -> LearningSelector:
        """Make a selector that has learned nothing yet."""
        return LearningSelector(self.mission.program().tasks[0], seed)

    def score(self, policy: NavigationPolicy, selectors: Callable[[], Selector]) -> ErrandEnv:
        """Run one errand on each floor. Give the environment, whose `firsts` say how they ended."""
        env = self.environment(len(self.seeds), selectors)
        next(steps for steps in play(policy, env, self.seeds[0]) if len(env.firsts) == env.num_envs)
        return env

    def reaches_goal(self, policy: NavigationPolicy, selectors: Callable[[], Selector]) -> bool:
        """Tell whether an errand succeeds on any of the first few floors."""
        endings = replace(self, seeds=self.seeds[:_TRIAL_FLOORS]).score(policy, selectors).firsts
        return any(each.success for each in endings.values())


def play(policy: NavigationPolicy, env: ErrandEnv, seed: int) -> Iterator[int]:
    """Let a frozen policy drive for ever, giving the count of steps so far."""
    drivers, (observations, _) = Drivers(policy, env.num_envs), env.reset(seed=seed)
    starts = np.ones(env.num_envs, bool)
    for steps in count(env.num_envs, env.num_envs):
        observations, _, starts, _, _ = env.step(drivers.act(observations, starts))
        yield steps
