"""Objects that can change places without changing a task, so that states which differ only in that are one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence

from errandry.logic.actions import Action
from errandry.logic.conditions import Condition
from errandry.logic.formulas import indices, mask_of
from errandry.logic.model import Model
from errandry.logic.syntax import Expression, Variable, mentioned_terms


class _Codes(dict[int, int]):
    """One object's part of a state as a small number, whose nth bit is the fact at its nth position."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.mask = mask_of(positions)
        self._ranks = {position: rank for rank, position in enumerate(positions)}

    def __missing__(self, part: int) -> int:
        code = self[part] = mask_of(self._ranks[position] for position in indices(part))
        return code


class _Parts(dict[int, int]):
    """The way back from a code to one object's part of a state."""

    def __init__(self, positions: Sequence[int]) -> None:
        self._positions = positions

    def __missing__(self, code: int) -> int:
        part = self[code] = mask_of(self._positions[rank] for rank in indices(code))
        return part


def names_in(expressions: Iterable[Expression]) -> set[str]:
    """Collect the objects that some expressions name."""
    return {term for each in expressions for term in mentioned_terms(each) if type(term) is not Variable}


class Symmetry:
    """Classes of objects that have the same type, facts, quantities and actions, and that no skill or goal names.

    Args:
        named: Further objects that are like no other.
        marks: A value for some facts, by their positions. Objects whose facts differ in it are not alike.
    """

    def __init__(
        self, model: Model, goal: Condition, named: Collection[str] = (), marks: Mapping[int, Hashable] | None = None
    ) -> None:
        parts = ("requires", "effects", "observes", "cost")
        texts = [getattr(operator, part) for operator in model.operators.values() for part in parts]
        named = {*named, *names_in([goal.syntax, *texts])}
        traits: dict[str, set[Hashable]] = defaultdict(set)
        for label, objects in _relations(model):
            for name in objects:
                traits[name].add((label, _without(name, objects)))
        positions: dict[str, dict[Hashable, int]] = defaultdict(dict)
        seen: Counter[Hashable] = Counter()
        for position, fact in enumerate(model.facts.listed):
            seen[fact] += 1  # a fluent is listed once for each of its bits
            label = (fact.predicate, fact.knowledge, seen[fact], (marks or {}).get(position))
            for name in fact.objects:
                positions[name][label, _without(name, fact.objects)] = position
        alike: dict[Hashable, list[str]] = defaultdict(list)
        for name in model.vocabulary.objects.values():
            if name not in named:
                alike[type(name), frozenset(traits[name]), frozenset(positions[name])].append(name)
        self._members: dict[str, tuple[int, _Codes]] = {}
        self._classes: list[tuple[int, list[_Codes], list[_Parts]]] = []
        taken = 0
        for names in sorted((each for each in alike.values() if len(each) > 1), key=len, reverse=True):
            rows = [[positions[name][key] for key in positions[names[0]]] for name in names]
            codes = list(map(_Codes, rows))
            if (own := sum(each.mask for each in codes)) & taken:  # sorting one class would unsort the other
                continue
            taken |= own
            self._members |= {name: (len(self._classes), each) for name, each in zip(names, codes, strict=True)}
            self._classes.append((~own, codes, list(map(_Parts, rows))))

    @property
    def interchangeable(self) -> Collection[str]:
        """The objects that are like some other."""
        return self._members.keys()

    def canonical(self, state: int) -> int:
        """Give a state that is as good as this one, with each class's objects sorted by their facts."""
        for others, codes, parts in self._classes:
            ranked = sorted([each[state & each.mask] for each in codes])
            state = state & others | sum(map(_Parts.__getitem__, parts, ranked))
        return state

    def distinct(self, actions: Sequence[Action], state: int) -> Iterable[Action]:
        """Keep one of each set of actions whose objects are alike in this state."""
        if not self._members:
            return actions

        def role(name: str) -> Hashable:
            member = self._members.get(name)
            return name if member is None else (member[0], member[1][state & member[1].mask])

        return {(action.ground.name, *map(role, action.objects)): action for action in actions}.values()


def _relations(model: Model) -> Iterator[tuple[Hashable, Sequence[str]]]:
    """List what never changes, each with the objects that it is about."""
    yield from ((("fact", atom.predicate), atom.terms) for atom in model.fixed)
    yield from ((("action", each.name), each.objects) for each in model.actions.ground)
    yield from (((each.name, repr(value)), each.terms) for each, value in model.values_read.items())


def _without(name: str, objects: Sequence[str]) -> tuple[str | None, ...]:
    return tuple([None if each == name else each for each in objects])
