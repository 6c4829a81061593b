"""An adaptive model in words: where experience differs from the declarations, and where things were found."""

import math
from collections.abc import Iterator

from errandry_learners.adaptive.model import (
    TOLERANCE,
    AdaptiveModel,
    Case,
    Change,
    Clause,
    Pattern,
    SkillModel,
    calls_of,
    pooled,
)
from errandry_learners.adaptive.patterns import ANY, IS, KNOWN

_FACTS_SHOWN = 8
_HISTORY = {
    "#calls": "its earlier calls in the run",
    "#failures": "its earlier failures in the run",
    "#streak": "its failures in a row",
    "#pace": "its last time over its declared",
    "#setbacks": "the failures of any skill in the run",
}


def disagreements(model: AdaptiveModel) -> dict[str, list[str]]:
    """Describe each skill that fails, takes another time or does something else than it says."""
    described = {name: list(_describe(name, skill)) for name, skill in sorted(model.skills.items())}
    return {name: lines for name, lines in described.items() if lines}


def whereabouts(model: AdaptiveModel) -> list[str]:
    """Say how often the likeliest hidden facts were true."""
    lines = []
    for predicate, habit in model.hidden.items():
        for each in sorted((each for each in habit.facts if each.found), key=lambda each: -each.found)[:_FACTS_SHOWN]:
            runs = each.found + each.missed + each.excluded
            lines.append(f"{predicate}({', '.join(each.of)}): found in {each.found} of {runs} runs")
    return lines


def _describe(name: str, skill: SkillModel) -> Iterator[str]:
    cases = [case for case in skill.cases if case.outcomes]
    usage = {quantity: each for quantity, each in skill.usage.items() if abs(each.ratio - 1) > TOLERANCE}
    if all(map(_agrees, cases)) and not usage:
        return
    cost = skill.cost if isinstance(skill.cost, str) else f"{skill.cost:g}"
    declared = f"{name}: declared {cost} s" + (f" and {skill.effects}" if skill.effects else "")
    if len(skill.cases) > 1:
        yield declared
    for case in cases:
        where = "  if " + " and ".join(map(_condition, case.when)) if case.when else "  otherwise"
        yield (f"{where}: " if len(skill.cases) > 1 else f"{declared}; ") + _record(case, skill)
        for each in sorted(case.outcomes, key=lambda each: -each.calls):
            if each.change != Change():
                ending = "succeeded" if each.succeeded else f"failed ({each.reason})" if each.reason else "failed"
                yield f"    {each.calls:g} {ending}: {_effects(each.change)}"
    for quantity, used in usage.items():
        yield f"    uses {used.ratio:.2f} times the declared {quantity}, give or take {used.deviation:.2f}"


def _agrees(case: Case) -> bool:
    whole = pooled(case.outcomes)
    is_on_time = math.isclose(whole.seconds, whole.cost, rel_tol=TOLERANCE, abs_tol=0.05)
    return is_on_time and all(each.change == Change() for each in case.outcomes)


def _record(case: Case, skill: SkillModel) -> str:
    won = [each for each in case.outcomes if each.succeeded]
    text = f"{calls_of(won):g} of {calls_of(case.outcomes):g} succeeded"
    if not won:
        return text
    mean = pooled(won)
    is_relative = isinstance(skill.cost, str)
    return f"{text}, in {mean.pace:.2f} times as long" if is_relative else f"{text}, in {mean.seconds:.2f} s"


def _effects(change: Change) -> str:
    parts = [*map(_fact, change.adds), *(f"not {_fact(each)}" for each in change.deletes)]
    parts += [f"{_fact(each)} {gain:+g}" for each, gain in change.increases]
    if change.as_declared:
        return "as declared" + (f", but {' and '.join(parts)}" if parts else "")
    return " and ".join(parts) or "nothing changed"


def _fact(pattern: Pattern) -> str:
    head, terms = pattern[0], [term[1:] if term.startswith(("?", "=")) else term for term in pattern[1:]]
    text = f"{head.removeprefix(KNOWN)}({', '.join(terms)})"
    return f"known({text})" if head.startswith(KNOWN) else text


def _condition(clause: Clause) -> str:
    head, fact = clause.of[0], _fact(clause.of)
    if head == IS:
        return (" is " if clause.holds else " is not ").join(term.lstrip("?=") for term in clause.of[1:])
    if head not in _HISTORY and clause.at_least == 1:
        return fact if clause.holds else f"not {fact}"
    subject = _HISTORY.get(head) or (f"count({fact})" if ANY in clause.of else fact)
    return f"{subject} {'>=' if clause.holds else '<'} {clause.at_least:g}"
