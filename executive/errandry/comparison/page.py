"""A comparison as one self-contained HTML page."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from errandry.comparison import charts, formatting, table, verdicts
from errandry.comparison.formatting import decimal, interval, points, signed
from errandry.comparison.ranking import MIN_DIFFERING_SEEDS
from errandry.comparison.table import Row
from errandry.templating import render
from errandry.text import counted
from errandry.training.greedy_curve import SEEDS

_BACKENDS = {
    "model": "No skill's body runs and there is no physics. Declared effects and costs are applied, and injected "
    "faults stand in for what can go wrong, so the results are only as true as the declarations.",
    "pybullet": "Skills run on the simulated robot, in physics. Job time is on the simulator's clock.",
    "bare": "Skills run on the robot that a plugin makes, with no physics. Job time is counted in ticks.",
    "wall": "Skills run on the robot that a plugin makes. Job time is on the wall's clock.",
}
_OTHER_BACKEND = "A plugin provides this backend, and job time is on its clock."
_COLOURS = ("#0072b2", "#d98e00", "#009e73", "#cc79a7", "#5b3fa8", "#56b4e9", "#8c6d31", "#555555")
_VERSUS_HAND = {
    "success": ("Success vs hand, points", points),
    "seconds": ("Time vs hand, s", decimal),
    "skills": ("Skills vs hand", decimal),
}


class SharedTraining(NamedTuple):
    """One learner's training, as the first row that used it, and all the suites that its models played."""

    row: Row
    suites: list[str]


def page(rows: Sequence[Row]) -> str:
    """Write the page."""
    selectors = dict.fromkeys(row["selector"] for row in rows)
    return render(
        __package__,
        "report.html",
        rows=rows,
        colours={name: _COLOURS[number % len(_COLOURS)] for number, name in enumerate(selectors)},
        backends={row["backend"]: _BACKENDS.get(row["backend"], _OTHER_BACKEND) for row in rows},
        tally=_tally(rows),
        min_seeds=MIN_DIFFERING_SEEDS,
        curve_seeds=len(SEEDS),
        charts=charts,
        formatting=formatting,
        table=table,
        verdicts=verdicts,
        counted=counted,
        figures=_figures,
        trainings=_trainings,
    )


def _tally(rows: Sequence[Row]) -> dict[str, Counter[str]]:
    """Count the suites in which each selector wins, shares the lead and is beaten. Those that win most come first."""
    tally: dict[str, Counter[str]] = {}
    for suite in table.grouped(rows, "mission", "suite"):
        verdict = verdicts.verdict(suite)
        lead = "wins" if verdict["outcome"] == "win" else "shares"
        for row in suite if verdict["outcome"] in ("win", "tie", "unclear") else ():
            if row["rank"]:
                place = lead if row["selector"] in verdict["leaders"] else "beaten"
                tally.setdefault(row["selector"], Counter())[place] += 1
    return dict(sorted(tally.items(), key=lambda item: (-item[1]["wins"], -item[1]["shares"])))


def _figures(suite: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """List the figures that do not decide a suite, each with a cell for every selector. Empty ones are left out."""
    figures = [(name.title(), [interval(row[name]) for row in suite]) for name in ("skills", "refusals")]
    figures += [
        (heading, [table.figure(row, part, name) for row in suite])
        for heading, part, name in table.further(suite)
        if part == "measures"
    ]
    figures += [
        (heading, [interval((row["versus_hand"] or {}).get(name), signed(form)) for row in suite])
        for name, (heading, form) in _VERSUS_HAND.items()
    ]
    figures += [("Decision, ms", list(map(table.decision, suite))), ("Training", list(map(table.training, suite)))]
    return [(heading, cells) for heading, cells in figures if any(cells)]


def _trainings(rows: Sequence[Row]) -> dict[str, list[SharedTraining]]:
    """List one mission's trainings, each once, by the suite that they were trained on."""
    trainings: dict[str, dict[str, SharedTraining]] = {}
    for row in rows:
        if row["training"]:
            learners = trainings.setdefault(row["training"]["suite"], {})
            learners.setdefault(row["selector"], SharedTraining(row, [])).suites.append(row["suite"])
    return {suite: list(learners.values()) for suite, learners in trainings.items()}
