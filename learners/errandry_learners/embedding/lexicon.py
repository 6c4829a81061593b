"""The words that a network has weights for: predicates, types, and facts about objects that are one of a kind."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from errandry.logic.syntax import Atom, Variable, mentioned_terms
from errandry.selectors.base import Task

UNKNOWN = "?"
"""Stands for every predicate and type that training did not have."""
MAX_WORDS = 300


@dataclass(frozen=True)
class Lexicon:
    """A network's vocabulary. Objects that are alike, such as cubes, go unnamed, so their number does not matter."""

    named: Sequence[str]
    words: Sequence[str]

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> "Lexicon":
        """Collect the words of some tasks."""
        models = [task.model for task in tasks]
        general = {name for model in models for name in (*model.vocabulary.predicates, *model.vocabulary.types)}
        named = sorted({str(name) for task in tasks for name in distinct_objects(task)})
        facts = [(f.predicate, f.objects) for model in models for f in model.facts.listed if not f.knowledge]
        facts += [(atom.predicate, atom.terms) for model in models for atom in model.fixed]
        specific = Counter(word for fact in facts if (word := _specific(*fact, frozenset(named))))
        room = max(0, MAX_WORDS - len(general))
        return cls(named, [UNKNOWN, *sorted(general), *sorted(word for word, _ in specific.most_common(room))])

    def mask(self, name: str, objects: Sequence[str] = ()) -> int:
        """Give a bit for each word that describes a type or a fact."""
        return self._bits.get(name, 1) | self._bits.get(_specific(name, objects, self._named), 0)

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {word: 1 << number for number, word in enumerate(self.words)}

    @cached_property
    def _named(self) -> frozenset[str]:
        return frozenset(self.named)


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
    objects = [name for name in model.vocabulary.objects.values() if name not in distinct]
    looks = {name: (type(name), frozenset(roles[name])) for name in objects}
    alike = Counter(looks.values())
    return distinct | {name for name in objects if alike[looks[name]] == 1}
