"""The words that a network has weights for: predicates, types, and facts about objects that are one of a kind."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from errandry.logic.numbers import FIELD_BITS
from errandry.logic.syntax import Atom, Variable, mentioned_terms
from errandry.selectors.base import Task

UNKNOWN = "?"
"""Stands for every predicate and type that training did not have."""
ORDERS = "an order"
"""A word that only a policy which was trained on orders has."""
MAX_WORDS = 300
LEVELS = 12
"""The most words such as `battery>=40` for one quantity."""
_WALKS, _STEPS = 40, 40
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?")


@dataclass(frozen=True)
class Lexicon:
    """A network's vocabulary. Objects that are alike, such as cubes, go unnamed, so their number does not matter."""

    named: Sequence[str]
    words: Sequence[str]

    @classmethod
    def of(cls, starts: Sequence[tuple[Task, int]], own: Collection[str] | None = None) -> "Lexicon":
        """Collect the words of some tasks, each with a state that it starts in. Only `own` objects may be named."""
        tasks = [task for task, _ in starts]
        models = [task.model for task in tasks]
        general = {name for model in models for name in (*model.vocabulary.predicates, *model.vocabulary.types)}
        general |= {model.facts.listed[index].predicate for model in models for index in model.facts.fluents}
        general |= {*_level_words(starts), *(ORDERS for task in tasks if task.takes_orders)}
        named = sorted({str(name) for task in tasks for name in distinct_objects(task) if own is None or name in own})
        facts = [f[:2] for model in models for f in dict.fromkeys(model.facts.listed) if not f.knowledge]
        facts += [(atom.predicate, atom.terms) for model in models for atom in model.fixed]
        specific = Counter(word for fact in facts if (word := _specific(*fact, frozenset(named))))
        room = max(0, MAX_WORDS - len(general))
        return cls(named, [UNKNOWN, *sorted(general), *sorted(word for word, _ in specific.most_common(room))])

    def mask(self, name: str, objects: Sequence[str] = ()) -> int:
        """Give a bit for each word that describes a type or a fact."""
        return self._bits.get(name, 1) | self._bits.get(_specific(name, objects, self._named), 0)

    def levels(self, quantity: str) -> list[tuple[float, int]]:
        """List the values at which a quantity gains a word, each with that word's bit."""
        found = [(word.removeprefix(f"{quantity}>="), bit) for word, bit in self._bits.items()]
        return [(float(text), bit) for text, bit in found if _NUMBER.fullmatch(text)][: FIELD_BITS - 1]

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {word: 1 << number for number, word in enumerate(self.words)}

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset(self.named)


def _level_words(starts: Sequence[tuple[Task, int]]) -> list[str]:
    """Spread each quantity's levels over the values that it takes in random walks through the declarations."""
    rng, values = random.Random(0), defaultdict(set)
    walks = [each for each in starts if each[0].model.facts.numbers]
    for task, state in (walks * _WALKS)[: max(_WALKS, len(walks))]:
        facts = task.model.facts
        for _ in range(_STEPS):
            for index, fluent in facts.fluents.items():
                values[facts.listed[index].predicate].add(float(f"{fluent.value(state):.3g}"))
            if able := task.model.applicable(state):
                skill = rng.choice(list(dict.fromkeys(action.skill.name for action in able)))
                state = rng.choice([action for action in able if action.skill.name == skill]).apply(state)
    ranges = {name: sorted(filter(math.isfinite, seen))[1:] for name, seen in values.items()}
    return [f"{name}>={level:g}" for name, each in ranges.items() for level in each[:: len(each) // LEVELS + 1]]


def _specific(predicate: str, objects: Sequence[str], named: frozenset[str]) -> str:
    if named.isdisjoint(objects):
        return ""
    return f"{predicate}({', '.join(name if name in named else '_' for name in objects)})"


def distinct_objects(task: Task) -> set[str]:
    """Find the objects that a skill or the goal names, or that no other of their type resembles at the start."""
    model = task.model
    texts = [task.goal.syntax, *(part for each in model.operators.values() for part in (each.requires, each.effects))]
    distinct = {term for text in texts for term in mentioned_terms(text) if type(term) is not Variable}
    roles: defaultdict[str, set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
    for atom in (*model.fixed, *(Atom(*fact[:2]) for fact in model.facts.among(model.start))):
        for name in atom.terms:
            roles[name].add((atom.predicate, tuple("" if term == name else term for term in atom.terms)))
    for function, value in model.values_read.items():  # such as distances, which tell places apart as doors do
        for name in function.terms if len(function.terms) > 1 and not math.isnan(value) else ():
            roles[name].add((function.name, tuple("" if term == name else term for term in function.terms)))
    objects = [name for name in model.vocabulary.objects.values() if name not in distinct]
    looks = {name: (type(name), frozenset(roles[name])) for name in objects}
    alike = Counter(looks.values())
    return distinct | {name for name in objects if alike[looks[name]] == 1}
