"""The order in which derived predicates are evaluated."""

from collections.abc import Iterator, Mapping, Sequence

from errandry.errors import InputError
from errandry.logic.syntax import Atom, Expression, Not, parts_of
from errandry_planners.pddl.description import Rule


def strata(rules: Mapping[str, Sequence[Rule]]) -> dict[str, int]:
    """Number the derived predicates: none below one that it reads, and each above those that it negates."""
    levels = dict.fromkeys(rules, 0)
    uses = [(name, rule, *use) for name in rules for rule in rules[name] for use in _uses(rule.body, False)]
    is_settled = False
    while not is_settled:
        is_settled = True
        for name, rule, used, is_negated in uses:
            if used in levels and levels[name] < levels[used] + is_negated:
                levels[name], is_settled = levels[used] + is_negated, False
                if is_negated and levels[name] > len(rules):
                    raise InputError(f"'{name}' is derived from 'not {used}', which is derived in a circle", rule.where)
    return levels


def _uses(condition: Expression, is_negated: bool) -> Iterator[tuple[str, bool]]:
    if isinstance(condition, Atom):
        yield condition.predicate, is_negated
    for part in parts_of(condition):
        yield from _uses(part, is_negated != isinstance(condition, Not))
