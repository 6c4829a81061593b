"""Variations of a mission to train on: with fewer objects, and with skills whose preconditions are changed.

Fewer objects bring the goal within reach of a policy that is still random. Changed preconditions keep the network from
knowing skills by heart, and teach it what to do about a predicate that it has no word for.
"""

import functools
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from errandry.declarations import AnySkill, Object, belief
from errandry.errors import InputError
from errandry.logic.vocabulary import Vocabulary
from errandry.mission.loader import Mission
from errandry.selectors.base import Task
from errandry.training import TRAINING_SEEDS
from errandry_learners.embedding.lexicon import Lexicon

WARM_UP, MAX_WARM_UP = 100, 1500
"""Training starts on the smallest variation, until it has had this many successes, or attempts."""
POOL = 24
WORLDS = 6
"""Of each variation. Each world may have to be compiled anew."""
PLAIN_SHARE = 0.25
"""Of attempts, on the mission as it is."""
HOPELESS_AFTER = 25
"""Attempts with no success, after which a variation is taken to be unsolvable."""
WORN_OUT_AFTER = 80
_DRAWS = 20


@belief
def _cleared() -> None:
    """Stands for any precondition that training did not have."""


@belief
def _cleared_for(thing: Object) -> None:
    """The same, for each object."""


@dataclass
class Variation:
    """A mission to attempt, the seeds of its worlds, and how that has gone."""

    mission: Mission
    seeds: Sequence[int] = range(TRAINING_SEEDS)
    attempts: int = 0
    successes: int = 0


class Curriculum:
    """Keeps a pool of variations, and replaces those that are worn out or never solved."""

    def __init__(self, mission: Mission, lexicon: Lexicon, rng: random.Random) -> None:
        self._mission, self._rng = mission, rng
        self.plain = Variation(mission)
        model = mission.program().model
        self._alike = [name for name in model.vocabulary.objects.values() if name not in lexicon.named]
        facts = model.facts.among((1 << len(model.facts.listed)) - 1)
        self._literals = [str(f) for f in facts if not f.knowledge and set(f.objects) <= set(lexicon.named)]
        for name, each in model.vocabulary.predicates.items():
            if len(kinds := list(each.parameters.values())) == 1:
                self._literals.append(f"any({name}(x_) for x_ in {kinds[0].__name__})")
        self._smallest = Variation((self._vary(mission.declared, share=1.0) or self.plain).mission)
        self._pool = [self._draw() for _ in range(POOL)]

    def next(self) -> Variation:
        """Choose what to attempt."""
        if self._smallest.successes < WARM_UP and self._smallest.attempts < MAX_WARM_UP:
            return self._smallest
        if self._rng.random() < PLAIN_SHARE:
            return self.plain
        place = self._rng.randrange(POOL)
        if self._pool[place].attempts >= (WORN_OUT_AFTER if self._pool[place].successes else HOPELESS_AFTER):
            self._pool[place] = self._draw()
        return self._pool[place]

    def _draw(self) -> Variation:
        rng, declared = self._rng, self._mission.declared
        for _ in range(_DRAWS if declared.skills else 0):
            change = rng.choice([None, self._tighten, self._tighten, self._gate])
            target = rng.choice(list(declared.skills.values()))
            if variation := self._vary(change(declared, target) if change else declared, rng.random()):
                return variation
        return self.plain

    def _vary(self, declared: Vocabulary, share: float) -> Variation | None:
        """Drop a share of the objects that are alike, but one of each type. None if the mission's file names one."""
        spared = {type(name): name for name in self._rng.sample(self._alike, len(self._alike))}.values()
        dropped = [name for name in self._alike if name not in spared and self._rng.random() < share]
        try:
            return Variation(self._mission.varied(declared, dropped), self._rng.sample(range(TRAINING_SEEDS), WORLDS))
        except InputError:
            return None

    def _tighten(self, declared: Vocabulary, target: AnySkill) -> Vocabulary:
        """Give a skill one more precondition, from the mission's own facts."""
        literal = self._rng.choice(["", "not "]) + self._rng.choice(self._literals or ["True"])
        return _with(declared, replace(target, requires=_both(target.requires, literal)))

    def _gate(self, declared: Vocabulary, target: AnySkill) -> Vocabulary:
        """Give a skill a precondition that is new, and a new skill that brings it about, or one that is of no use."""
        rng, parameter = self._rng, next(iter(target.parameters), None)
        gate = f"_cleared_for({parameter})" if parameter and rng.random() < 0.5 else "_cleared()"
        undone = f"not {gate}"

        @functools.wraps(target.function)
        def clear(*arguments: Any) -> None: ...

        clear.__name__ = "_clear"
        requires = _both(rng.choice(["", target.requires]), rng.choice(["", undone]))
        opener = replace(target, function=clear, requires=requires, during="", effects=gate, observes="", prefer="")
        opener = replace(opener, cost=rng.choice([0.5, 1, 3]))
        effects = _both(target.effects, rng.choice(["", undone]))
        gated = replace(target, requires=_both(target.requires, gate), effects=effects)
        predicates = {**declared.predicates, _cleared.name: _cleared, _cleared_for.name: _cleared_for}
        skills = [opener, gated] if rng.random() < 0.8 else [opener]
        return _with(replace(declared, predicates=predicates), *skills)


def _both(*conditions: str) -> str:
    return " and ".join(f"({each}\n)" for each in conditions if each)


def _with(declared: Vocabulary, *skills: AnySkill) -> Vocabulary:
    return replace(declared, skills={**declared.skills, **{skill.name: skill for skill in skills}})


def sample_tasks(mission: Mission, numbers: Sequence[int], seeds: int = 20) -> list[Task]:
    """Give the tasks of several seeds' worlds, since those may differ in their objects."""
    programs = {id(program): program for program in map(mission.program, range(seeds))}
    return [program.tasks[number] for program in programs.values() for number in numbers]
