"""A comparison's rows, written out for a person."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from errandry.comparison.formatting import decimal, interval, percent, signed, significant

type Row = Mapping[str, Any]

_SCORES = ("Mission", "Suite", "Selector", "Succeeded", "95% CI", "Skills", "Refusals", "Job time, s")
_COSTS = ("Time vs hand, s", "Decision, ms", "Training", "Failures")


def grouped(rows: Sequence[Row], *keys: str) -> list[list[Row]]:
    """Gather the rows that agree on some keys, in the order in which they first come."""
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return list(groups.values())


def has_regret(rows: Sequence[Row]) -> bool:
    """Tell whether the regret of any row is known."""
    return any(row["regret"] is not None for row in rows)


def further(rows: Sequence[Row]) -> list[tuple[str, str, str]]:
    """List the columns that only some missions have, each as its heading and its two keys in a row."""
    counts = ("late", "undone") if any(row["orders"] for row in rows) else ()
    measures = dict.fromkeys(name for row in rows for name in row["measures"])
    return [(f"{name.title()} orders", "orders", name) for name in counts] + [(m, "measures", m) for m in measures]


def headings(rows: Sequence[Row]) -> list[str]:
    """Name the columns, with those of the regret, orders and measures that any of the rows has."""
    return [*_SCORES, *(["Regret"] if has_regret(rows) else []), *(each[0] for each in further(rows)), *_COSTS]


def cells(row: Row, rows: Sequence[Row] = ()) -> list[str]:
    """Write a row out under `headings(rows)`."""
    return [
        *(row[name] for name in ("mission", "suite", "selector")),
        succeeded(row),
        success_range(row),
        *(interval(row[name]) for name in ("skills", "refusals", "seconds")),
        *([regret(row)] if has_regret(rows) else []),
        *(figure(row, part, name) for _, part, name in further(rows)),
        interval((row["versus_hand"] or {}).get("seconds"), signed(decimal)),
        decision(row),
        training(row),
        failures(row),
    ]


def succeeded(row: Row) -> str:
    """Write the successes out of the episodes."""
    if not row["episodes"]:
        return "never asked"
    unasked = f" (not asked in {row['unasked']} more)" if row["unasked"] else ""
    return f"{row['successes']}/{row['episodes']}{unasked}"


def success_range(row: Row) -> str:
    """Write the interval of the success rate, unless every episode went the same way."""
    return "all alike" if row["identical"] else "–".join(map(percent, row["success_ci"] or ()))


def regret(row: Row) -> str:
    """Write the regret as a percentage, to a hundredth of a point at most."""
    return "" if row["regret"] is None else percent(round(row["regret"], 4))


def figure(row: Row, part: str, name: str) -> str:
    """Write one of the `further` columns."""
    return interval(row[part].get(name), decimal if part == "orders" else partial(significant, digits=4))


def decision(row: Row) -> str:
    """Write the median and the slowest choice, in milliseconds."""
    times = row["decision_ms"]
    return f"{significant(times['median'], 2)} / {significant(times['slowest'], 2)}" if times else ""


def training(row: Row) -> str:
    """Write what a learner's training cost, or where its model came from."""
    costs = row["training"]
    parts = [f"{costs['skill_calls']:,.0f} calls, {decimal(costs['wall_seconds'])} s"] if costs else []
    parts += [f"failed ×{len(row['failed_trainings'])}"] if row["failed_trainings"] else []
    return ", ".join(parts) or row["model"] or ""


def failures(row: Row) -> str:
    """Count the failures of each kind."""
    return ", ".join(f"{each['stage']}: {each['cause']} ×{each['count']}" for each in row["failures"])


def notes(rows: Sequence[Row]) -> list[str]:
    """Say what the table does not: which trainings failed, and how many episodes an earlier run played."""
    lines = [
        f"{row['mission']}, {row['suite']}, {row['selector']}: {failed['reason']}"
        for row in rows
        for failed in row["failed_trainings"][:1]
    ]
    if reused := sum(row["reused"] for row in rows):
        lines.append(f"This finished an interrupted run, and reused {reused:,} of its episodes.")
    return lines
