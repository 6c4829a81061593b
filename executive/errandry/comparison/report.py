"""A comparison's results as a table, JSON, CSV and one HTML page."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from errandry.reading.files import check_replaceable, starting_with, write_texts
from errandry.templating import render

FORMAT, VERSION = "errandry-comparison", 1
HEADINGS = (
    *("Mission", "Suite", "Selector", "Succeeded", "95% CI", "Skills", "Refusals", "Job time, s"),
    *("Time vs hand, s", "Decision, ms", "Training", "Failures"),
)
_OPENINGS = (rb'\{\s*"format": "errandry-comparison"', rb"mission,suite,selector,", rb".*?<title>Selectors compared<")

Row = Mapping[str, Any]


def headings(rows: Sequence[Row]) -> list[str]:
    """Give `HEADINGS`, with those of the orders and measures that any of the rows has."""
    return [*HEADINGS[:8], *(heading for heading, _, _ in _further(rows)), *HEADINGS[8:]]


def _further(rows: Sequence[Row]) -> list[tuple[str, str, str]]:
    """List the columns that only some missions have, each as its heading and its two keys in a row."""
    counts = ("late", "undone") if any(row["orders"] for row in rows) else ()
    measures = dict.fromkeys(name for row in rows for name in row["measures"])
    return [(f"{name.title()} orders", "orders", name) for name in counts] + [(m, "measures", m) for m in measures]


def cells(row: Row, rows: Sequence[Row] = ()) -> list[str]:
    """Write a row out for a person, under `headings(rows)`."""
    return [
        *(row[name] for name in ("mission", "suite", "selector")),
        _succeeded(row),
        "{:.0%}–{:.0%}".format(*row["success_ci"]) if row["success_ci"] else "",
        *(interval(row[name]) for name in ("skills", "refusals", "seconds")),
        *(interval(row[part].get(name), ".1f" if part == "orders" else ".4g") for _, part, name in _further(rows)),
        interval((row["versus_hand"] or {}).get("seconds"), "+.1f"),
        "" if row["decision_ms"] is None else "{median:.2g} / {slowest:.3g}".format(**row["decision_ms"]),
        _training(row),
        ", ".join(f"{each['stage']}: {each['cause']} ×{each['count']}" for each in row["failures"]),
    ]


def _succeeded(row: Row) -> str:
    if not row["episodes"]:
        return "never asked"
    unasked = f" (not asked in {row['unasked']} more)" if row["unasked"] else ""
    return f"{row['successes']}/{row['episodes']}{unasked}"


def _training(row: Row) -> str:
    parts = ["{skill_calls:,.0f} calls, {wall_seconds:.1f} s".format(**row["training"])] if row["training"] else []
    parts += [f"failed ×{len(row['failed_trainings'])}"] if row["failed_trainings"] else []
    return ", ".join(parts) or row["model"] or ""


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


def interval(estimate: Row | None, form: str = ".1f") -> str:
    """Write a mean, and its interval if that has any width."""
    if estimate is None:
        return ""
    mean, low, high = (format(value, form) for value in (estimate["mean"], *estimate["ci"]))
    return mean if low == high else f"{mean} [{low}, {high}]"


def document(rows: Sequence[Row]) -> dict[str, Any]:
    """Give the JSON document."""
    return {"format": FORMAT, "version": VERSION, "results": rows}


def report_files(folder: str | Path) -> list[Path]:
    """Name the JSON, the CSV and the page."""
    return [Path(folder, name) for name in ("results.json", "results.csv", "report.html")]


def check_reports(folder: str | Path) -> None:
    """Refuse a folder in which the reports would replace anything but earlier ones."""
    for path, opening in zip(report_files(folder), _OPENINGS, strict=True):
        check_replaceable(path, starting_with(opening), "a comparison's report")


def write_reports(rows: Sequence[Row], folder: str | Path) -> Path:
    """Write the three files, and give the page's path."""
    from errandry.comparison.charts import charts

    data, table, page = report_files(folder)
    helpers = {"headings": headings, "cells": cells, "interval": interval}
    html = render(__package__, "report.html", rows=rows, charts=charts(rows), notes=notes(rows), **helpers)
    write_texts({data: json.dumps(document(rows), indent=1) + "\n", table: _csv(rows), page: html})
    return page


def _csv(rows: Sequence[Row]) -> str:
    flat = [_flatten(row, rows) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(flat[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _inert(value) for key, value in row.items()} for row in flat)
    return text.getvalue()


def _flatten(row: Row, rows: Sequence[Row]) -> dict[str, Any]:
    flat = {name: row[name] for name in ("mission", "suite", "selector", "backend", "episodes", "successes", "crashes")}
    flat["success_low"], flat["success_high"] = row["success_ci"] or (None, None)
    versus, training = row["versus_hand"] or {}, row["training"] or {}
    estimates = {name: row[name] for name in ("skills", "refusals", "seconds")}
    estimates |= {f"{name}_vs_hand": versus.get(name) for name in ("success", "skills", "refusals", "seconds")}
    further = {f"{part}_{name}": row[part].get(name) for _, part, name in _further(rows)}
    costs = {"training_calls": training.get("skill_calls"), "training_seconds": training.get("wall_seconds")}
    costs |= {f"decision_ms_{name}": (row["decision_ms"] or {}).get(name) for name in ("median", "slowest")}
    origins = {name: row[name] for name in ("source", "unasked", "reused", "model")}
    return {**flat, **_spread(estimates), **costs, "failures": cells(row)[-1], **origins, **_spread(further)}


def _spread(estimates: Mapping[str, Row | None]) -> dict[str, float | None]:
    """Give each estimate three columns."""
    triples = {name: (each["mean"], *each["ci"]) if each else (None,) * 3 for name, each in estimates.items()}
    return {name + end: triple[n] for name, triple in triples.items() for n, end in enumerate(("", "_low", "_high"))}


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
