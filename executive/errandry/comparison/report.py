"""A comparison's results as files: JSON, CSV and one HTML page."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from errandry.comparison.page import page
from errandry.comparison.ranking import CRITERIA
from errandry.comparison.table import Row, failures, further, has_regret
from errandry.comparison.verdicts import verdicts
from errandry.reading.files import check_replaceable, starting_with, write_texts

FORMAT, VERSION = "errandry-comparison", 1
_OPENINGS = (rb'\{\s*"format": "errandry-comparison"', rb"mission,suite,selector,", rb".*?<title>Selectors compared<")


def document(rows: Sequence[Row]) -> dict[str, Any]:
    """Give the JSON document."""
    return {"format": FORMAT, "version": VERSION, "verdicts": verdicts(rows), "results": rows}


def report_files(folder: str | Path) -> list[Path]:
    """Name the JSON, the CSV and the page."""
    return [Path(folder, name) for name in ("results.json", "results.csv", "report.html")]


def check_reports(folder: str | Path) -> None:
    """Refuse a folder in which the reports would replace anything but earlier ones."""
    for path, opening in zip(report_files(folder), _OPENINGS, strict=True):
        check_replaceable(path, starting_with(opening), "a comparison's report")


def write_reports(rows: Sequence[Row], folder: str | Path) -> Path:
    """Write the three files, and give the page's path."""
    data, table, html = report_files(folder)
    write_texts({data: json.dumps(document(rows), indent=1) + "\n", table: _csv(rows), html: page(rows)})
    return html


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
    figures = {f"{part}_{name}": row[part].get(name) for _, part, name in further(rows)}
    costs = {"training_calls": training.get("skill_calls"), "training_seconds": training.get("wall_seconds")}
    costs |= {f"decision_ms_{name}": (row["decision_ms"] or {}).get(name) for name in ("median", "slowest")}
    origins = {name: row[name] for name in ("source", "unasked", "reused", "model")}
    flat |= {**_spread(estimates), **costs, "failures": failures(row), **origins, **_spread(figures), **_standing(row)}
    if has_regret(rows):
        flat["regret_percent"] = None if row["regret"] is None else round(100 * row["regret"], 4)
        flat["best_seconds"] = row["best_seconds"]
    return flat


def _standing(row: Row) -> dict[str, Any]:
    versus = row["versus_best_other"] or {}
    differences = _spread({f"{name}_vs_best_other": versus.get(name) for name in CRITERIA})
    return {"rank": row["rank"], "best_other": versus.get("selector"), "verdict": versus.get("verdict"), **differences}


def _spread(estimates: Mapping[str, Row | None]) -> dict[str, float | None]:
    """Give each estimate three columns."""
    triples = {name: (each["mean"], *each["ci"]) if each else (None,) * 3 for name, each in estimates.items()}
    return {name + end: triple[n] for name, triple in triples.items() for n, end in enumerate(("", "_low", "_high"))}


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
