"""One row of a comparison, summed up as plain data."""

import math
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from errandry.comparison.jobs import EpisodeResult
from errandry.comparison.statistics import bootstrap, wilson
from errandry.comparison.study import LearnedModel, Row, Study
from errandry.mission.loader import NOMINAL

_MEASURES = ("skills", "refusals", "seconds")


def summary(study: Study, row: Row, rows: Sequence[Row]) -> dict[str, Any]:
    """Sum up a row that has been played, against the `hand` row of the same suite if `rows` has one."""
    episodes = [row.played[seed] for seed in study.seeds]
    hand = next((each for each in rows if each.bundle is row.bundle and each.selector == "hand"), row)
    scored, causes = _scored(row), Counter((each.stage, each.cause) for each in episodes if not each.success)
    reports = [model.report for model in row.models if model.report]
    failed_trainings = [
        {"seed": model.job.seed, "reason": reason} for model in row.models if model.job and (reason := _fault(model))
    ]
    training = None
    if reports:
        costs = {name: fmean(report[name] for report in reports) for name in ("skill_calls", "wall_seconds")}
        training = {"seeds": len(reports), **costs, "curves": [_curve(report["history"]) for report in reports]}
    return {
        "mission": row.mission,
        "source": row.source,
        "suite": row.suite,
        "selector": row.selector,
        "backend": row.bundle.backend,
        **_scores(scored, None if hand is row else _scored(hand)),
        "unasked": len(episodes) - len(scored),
        "reused": row.reused,
        "crashes": sum(each.stage == "crash" for each in episodes),
        "failures": [
            {"stage": stage, "cause": cause, "count": count} for (stage, cause), count in causes.most_common()
        ],
        "model": ("failed" if failed_trainings else "trained" if reports else "shipped") if row.models else None,
        "training": training,
        "failed_trainings": failed_trainings,
        "failed_episodes": [
            {"seed": each.seed, "stage": each.stage, "reason": each.reason, "command": _command(study, row, each.seed)}
            for each in episodes
            if not each.success
        ],
    }


def _fault(model: LearnedModel) -> str:
    """Say why a training failed, if it did."""
    if model.report and not model.report["reaches_goal"]:
        return "training failed: its model does not reach the goal"
    return model.error


def _scored(row: Row) -> dict[int, EpisodeResult]:
    """Give the episodes that say something of the selector, by seed. If it was ever asked, errors count against it."""
    if not any(each.asked for each in row.played.values()):
        return {}
    return {seed: each for seed, each in sorted(row.played.items()) if each.asked or each.stage in ("setup", "crash")}


def _scores(scored: Mapping[int, EpisodeResult], baseline: Mapping[int, EpisodeResult] | None) -> dict[str, Any]:
    """Skills and job time are over successful episodes, and their differences over successful pairs."""
    episodes = scored.values()
    won = [each for each in episodes if each.success]
    medians = [each.decision_ms[0] for each in episodes if each.decision_ms]
    slowest = [each.decision_ms[1] for each in episodes if each.decision_ms]
    scores = {
        "episodes": len(episodes),
        "successes": len(won),
        "success_ci": list(wilson(len(won), len(episodes))) if episodes else None,
        "skills": bootstrap([each.skills for each in won]),
        "refusals": bootstrap([each.refusals for each in episodes]),
        "seconds": bootstrap([each.seconds for each in won]),
        "orders": _by_name([each.orders for each in episodes]),
        "measures": _by_name([each.measures for each in episodes]),
        "decision_ms": {"median": median(medians), "slowest": max(slowest)} if medians else None,
        "versus_hand": None,
    }
    if baseline and (pairs := [(each, baseline[each.seed]) for each in episodes if each.seed in baseline]):
        both = [(ours, theirs) for ours, theirs in pairs if ours.success and theirs.success]
        scores["versus_hand"] = {
            "success": bootstrap([ours.success - theirs.success for ours, theirs in pairs]),
            **{name: bootstrap([getattr(a, name) - getattr(b, name) for a, b in both]) for name in _MEASURES},
        }
    return scores


def _by_name(figures: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Estimate each figure's mean over the episodes that have it."""
    names = dict.fromkeys(name for each in figures for name in each)
    return {name: bootstrap([each[name] for each in figures if name in each]) for name in names}


def _curve(history: Sequence[dict[str, Any]], points: int = 25) -> list[tuple[int, float]]:
    """Give the skill calls so far and the share of successes, for each of some stretches of training."""
    size, calls, curve = max(1, math.ceil(len(history) / points)), 0, []
    for start in range(0, len(history), size):
        stretch = history[start : start + size]
        calls += sum(each["skills"] for each in stretch)
        curve.append((calls, round(fmean(each["success"] for each in stretch), 3)))
    return curve


def _command(study: Study, row: Row, seed: int) -> str:
    """Write the command that plays an episode again, or that repeats the training which left it without a model."""
    model = row.models[(seed - study.seed) % len(row.models)] if row.models else None
    verb, bundle, files = "run", row.bundle, ["--model", str(model.path)] if model and model.job else []
    if model and model.job and model.error:
        verb, bundle, seed, files = "train", model.job.bundle, model.job.seed, ["--out", model.path.name]
    words = ["errandry", verb, row.source, "--selector", row.selector, "--backend", bundle.backend]
    words += ["--seed", str(seed), *(["--suite", bundle.suite] if bundle.suite != NOMINAL else []), *files]
    words += [word for plugin in study.plugins for word in ("--plugin", str(plugin))]
    return shlex.join([*words, *(word for setting in study.settings for word in ("--set", setting))])
