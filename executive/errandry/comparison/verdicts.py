"""A comparison's answer: which selector wins each suite, and by how much."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from errandry.comparison import table
from errandry.comparison.formatting import bounds, decimal, percent, points
from errandry.comparison.ranking import CRITERIA, MIN_DIFFERING_SEEDS
from errandry.comparison.table import Row

_WORDS = {
    "success": ("points more success", "points less success"),
    "undone": ("more orders undone", "fewer orders undone"),
    "late": ("more orders late", "fewer orders late"),
    "seconds": ("s slower", "s quicker"),
}
"""For a positive difference, and for a negative one."""


def verdicts(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Give the verdict of each suite of each mission."""
    return [verdict(suite) for suite in table.grouped(rows, "mission", "suite")]


def verdict(suite: Sequence[Row]) -> dict[str, Any]:
    """Give a suite's `outcome` and the `leaders` that no other selector beats, as data and in words."""
    ranked = sorted((row for row in suite if row["rank"]), key=lambda row: row["rank"])
    outcome, leaders = _outcome(ranked)
    names = [row["selector"] for row in leaders]
    headline = {
        "win": "{} wins",
        "tie": "{} tie",
        "unclear": "No clear winner among {}",
        "alone": "Only {} was scored",
        "none": "No selector succeeded" if ranked else "No selector was asked",
    }[outcome].format(_together(names))
    return {
        "mission": suite[0]["mission"],
        "suite": suite[0]["suite"],
        "outcome": outcome,
        "leaders": names,
        "headline": headline,
        "detail": " ".join(_detail(outcome, leaders, ranked) + _regrets(leaders)),
    }


def difference(versus: Row) -> str:
    """Say how a row differs from the best other selector. Past the deciding criterion, noise is left out."""
    if versus["verdict"] == "same":
        return f"the same as {versus['selector']} on every seed"
    open_criteria = list(takewhile(lambda name: name != versus["decided_by"], CRITERIA))
    shown = [name for name in CRITERIA if name in open_criteria or name in versus["beyond_noise"]]
    parts = [_margin(versus, name) for name in shown if versus[name] and versus[name]["mean"]]
    return (
        f"{' and '.join(parts)} than {versus['selector']}" if parts else f"level with {versus['selector']} on average"
    )


def _margin(versus: Row, criterion: str) -> str:
    """Write a difference by its size, so that the words carry its sign."""
    estimate, form = versus[criterion], points if criterion == "success" else decimal
    sign = 1 if estimate["mean"] > 0 else -1
    span = bounds({"ci": sorted(sign * each for each in estimate["ci"])}, form)
    remarks = [percent(abs(versus["seconds_share"]))] if criterion == "seconds" and versus["seconds_share"] else []
    if criterion not in versus["beyond_noise"]:
        remarks.append("within noise" if estimate["ci"][0] <= 0 <= estimate["ci"][1] else "on too few seeds to tell")
    text = f"{form(abs(estimate['mean']))}{span} {_WORDS[criterion][sign < 0]}"
    return f"{text} ({', '.join(remarks)})" if remarks else text


def _outcome(ranked: Sequence[Row]) -> tuple[str, list[Row]]:
    if not any(row["successes"] for row in ranked):
        return "none", []
    if not (versus := (first := ranked[0])["versus_best_other"]):
        return "alone", [first]
    leaders = [first, *(row for row in ranked[1:] if _result(row) != "worse")]
    if len(leaders) == 1 and versus["verdict"] == "better":
        return "win", leaders
    if len(leaders) == 1:  # the runner-up lost to a third, but not to the first
        leaders += [row for row in ranked if row["selector"] == versus["selector"]]
    return "tie" if all(_result(row) == "same" for row in leaders) else "unclear", leaders


def _result(row: Row) -> str | None:
    return row["versus_best_other"]["verdict"] if row["versus_best_other"] else None


def _detail(outcome: str, leaders: Sequence[Row], ranked: Sequence[Row]) -> list[str]:
    if outcome == "none":
        return []
    first, versus = leaders[0], leaders[0]["versus_best_other"]
    if outcome == "alone":
        time = f", in {decimal(first['seconds']['mean'])} s" if first["seconds"] else ""
        return [f"It succeeded in {table.succeeded(first)}{time}."]
    if outcome == "win":
        return [f"{difference(versus)}."]
    if outcome == "tie":
        beaten = [row for row in ranked if row not in leaders]
        return ["The same on every seed.", *(f"Next is {_against_best(row)}" for row in beaten[:1])]
    lines = [_against_best(row) for row in leaders[1:] if _result(row)]
    if versus["pairs"] < MIN_DIFFERING_SEEDS:
        lines.append(f"It takes at least {MIN_DIFFERING_SEEDS} episodes to tell.")
    return lines


def _against_best(row: Row) -> str:
    return f"{row['selector']}: {difference(row['versus_best_other'])}."


def _regrets(leaders: Sequence[Row]) -> list[str]:
    known = {row["selector"]: table.regret(row) for row in leaders if row["regret"] is not None}
    if len(known) == len(leaders) and len(values := set(known.values())) == 1:
        return [f"Regret {values.pop()}."]
    return [f"Regret: {', '.join(f'{name} {value}' for name, value in known.items())}."] if known else []


def _together(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
