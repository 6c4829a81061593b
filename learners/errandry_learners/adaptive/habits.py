"""Where hidden things tend to be. A thing is taken to be in one place, until it has been seen in two."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from errandry.logic.facts import Fact
from errandry.logic.formulas import indices
from errandry.logic.model import Model
from errandry.mdp.graph import TooLarge
from errandry_learners.adaptive.model import Habit, Sightings

_PRIOR_RUNS = 2.0
_APART = 2.5
"""The standard errors by which a place must stand out from the less likely ones, where odds are levelled."""
_MAX_FINDINGS = 256

type _Row = tuple[str, ...]
type Looks = Mapping[Fact, bool]
"""What the first look at each fact showed in one run."""


def _rows(facts: Iterable[Fact]) -> dict[str, list[_Row]]:
    rows = defaultdict(list)
    for fact in facts:
        rows[fact.predicate].append(tuple(map(str, fact.objects)))
    return rows


def _grouped(rows: Iterable[_Row], place: int | None) -> list[list[_Row]]:
    """Join the rows that differ only at one place. With no place, each stands alone."""
    groups = defaultdict(list)
    for row in rows:
        groups[row if place is None else row[:place] + row[place + 1 :]].append(row)
    return list(groups.values())


def _place_term(rows: Sequence[_Row], several: Collection[int]) -> int | None:
    """Find the term that says where a thing is: that with the most objects, of those never seen with two values."""
    sizes = [(len(set(column)), place) for place, column in enumerate(zip(*rows, strict=True)) if place not in several]
    size, place = max(sizes, default=(0, 0))
    return place if size > 1 else None


def _several(habit: Habit, found: Sequence[_Row]) -> tuple[int, ...]:
    places = range(len(found[0]) if found else 0)
    return tuple(sorted({*habit.several, *(n for n in places if len(_grouped(found, n)) < len(found))}))


def habits_after(habits: Mapping[str, Habit], looks: Looks, hidden: Iterable[Fact]) -> dict[str, Habit]:
    """Add one run's looks. `hidden` lists all that it could have looked for."""
    updated, every = dict(habits), _rows(dict.fromkeys([*hidden, *looks]))
    for predicate, looked in _rows(looks).items():
        habit = habits.get(predicate, Habit())
        found = [row for row in looked if looks[Fact(predicate, row)]]
        several, unfound = _several(habit, found), habit.unfound
        counts = {each.of: each for each in habit.facts}
        for group in _grouped(every[predicate], _place_term(every[predicate], several)):
            is_found, is_sought = (any(row in each for row in group) for each in (found, looked))
            unfound += is_sought and not is_found
            for row in group if is_found else filter(looked.__contains__, group):
                was, is_here, is_seen = counts.get(row, Sightings(row)), row in found, row in looked
                missed, excluded = was.missed + (is_seen and not is_here), was.excluded + (not is_seen)
                counts[row] = Sightings(row, was.found + is_here, missed, excluded)
        updated[predicate] = Habit(tuple(counts[row] for row in sorted(counts)), several, unfound)
    return updated


def most_promising(habits: Mapping[str, Habit], facts: Sequence[Fact]) -> Fact | None:
    """Pick the fact that would have been true most often, if one more look had found it."""
    seen = {Fact(predicate, each.of): each for predicate, habit in habits.items() for each in habit.facts}

    def share(fact: Fact) -> float:
        each = seen.get(fact, Sightings(()))
        return (each.found + 1) / (each.found + each.missed + each.excluded + 1)

    return max(facts, key=share, default=None)


class Group(NamedTuple):
    """Facts of which at most one is true: the position and the odds of each, and the odds that none is."""

    odds: tuple[tuple[int, float], ...]
    none: float

    def findings(self, state: int, looked_for: int) -> list[tuple[float, int]]:
        """List what a look may find, with its chance."""
        if any(state >> position & 1 for position, _ in self.odds):
            return [(1.0, 0)]
        left = [(odds, 1 << position) for position, odds in self.odds if not state >> position + 1 & 1]
        elsewhere = self.none + sum(odds for odds, bit in left if not bit & looked_for)
        ways = [*(each for each in left if each[1] & looked_for), *([(elsewhere, 0)] if elsewhere else [])]
        return [(odds / sum(each for each, _ in ways), bit) for odds, bit in ways]


class Odds:
    """The chances of one model's hidden facts.

    If a skill has an `order`, places whose counts differ only by chance get the same odds, and that chooses among them.

    Attributes:
        groups: By the position of each of their facts.
    """

    def __init__(self, model: Model, habits: Mapping[str, Habit], looks: Looks) -> None:
        self.groups: dict[int, Group] = {}
        facts, is_levelled = model.facts, any(each.skill.order for each in model.operators.values())
        positions = {facts.listed[position]: position for position in indices(facts.hidden)}
        found = _rows(fact for fact, is_true in looks.items() if is_true)
        for predicate, rows in _rows(positions).items():
            habit = habits.get(predicate, Habit())
            place = _place_term(rows, _several(habit, found[predicate]))
            for group in _grouped(rows, place):
                rates = _rates(habit, group, place)
                shares = _levelled(rates) if is_levelled else [rate for rate, _ in rates]
                none = max(0.0, 1 - sum(shares)) if habit.unfound or len(group) == 1 else 0.0
                odds = tuple((positions[Fact(predicate, row)], share) for row, share in zip(group, shares, strict=True))
                self.groups |= dict.fromkeys((position for position, _ in odds), Group(odds, none))

    def findings(self, state: int, observes: int) -> Iterator[tuple[float, int]]:
        """List the sets of facts that a look may find, with their chances."""
        unknown = observes & ~(state >> 1)
        groups = dict.fromkeys(self.groups[position] for position in indices(unknown))
        parts = [group.findings(state, unknown) for group in groups]
        if math.prod(map(len, parts)) > _MAX_FINDINGS:
            raise TooLarge
        return ((math.prod(chance for chance, _ in each), sum(bit for _, bit in each)) for each in product(*parts))


def _rates(habit: Habit, group: Sequence[_Row], place: int | None) -> list[tuple[float, float]]:
    """Give each fact's chance and the runs behind it. A new thing goes by where the others have been."""
    found, runs = Counter[object](), Counter[object]()
    for each in habit.facts:
        for key in (each.of, each.of[place] if place is not None and place < len(each.of) else None):
            found[key] += each.found
            runs[key] += each.found + each.missed + each.excluded * (place is not None)
    rates, even = [], 1 / max(2, len(group))
    for row in group:
        peers = None if place is None else row[place]
        usual = (found[peers] - found[row] + _PRIOR_RUNS * even) / (runs[peers] - runs[row] + _PRIOR_RUNS)
        rates.append(((found[row] + _PRIOR_RUNS * usual) / (runs[row] + _PRIOR_RUNS), runs[row] + _PRIOR_RUNS))
    return rates


def _levelled(rates: Sequence[tuple[float, float]]) -> list[float]:
    """Keep the chances that stand out, from the highest down, and give the rest their mean."""
    ranked, mean = sorted(rates), 0.0
    while ranked:
        mean, (top, runs) = sum(rate for rate, _ in ranked) / len(ranked), ranked[-1]
        if top - mean <= _APART * math.sqrt(mean * (1 - mean) / runs):
            break
        ranked.pop()
    return [mean if each in ranked else each[0] for each in rates]
