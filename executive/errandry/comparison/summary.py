"""One row of a comparison, summed up as plain data."""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, median
from typing import Any

from errandry.comparison.jobs import EpisodeResult
from errandry.comparison.ranking import standing
from errandry.comparison.repeating import repeat_command
from errandry.comparison.statistics import bootstrap, wilson
from errandry.comparison.study import LearnedModel, Row, Study
from errandry.reading.yaml_reader import read_yaml

_MEASURES = ("skills", "refusals", "seconds")


def summary(study: Study, row: Row, rows: Sequence[Row]) -> dict[str, Any]:
    """Sum up a row that has been played, against those of `rows` that are of the same suite."""
    episodes = [row.played[seed] for seed in study.seeds]
    suite = {each.selector: _scored(each) for each in rows if (each.mission, each.suite) == (row.mission, row.suite)}
    scored, training = suite[row.selector], _training(row.models)
    causes = Counter((each.stage, each.cause) for each in episodes if not each.success)
    failed_trainings = [
        {"seed": model.job.seed, "reason": reason} for model in row.models if model.job and (reason := _fault(model))
    ]
    return {
        "mission": row.mission,
        "source": row.source,
        "suite": row.suite,
        "selector": row.selector,
        "backend": row.bundle.backend,
        "conditions": _conditions(study, row),
        **_scores(scored, None if row.selector == "hand" else suite.get("hand")),
        **standing(row.selector, suite),
        **_regret(list(scored.values())),
        "unasked": len(episodes) - len(scored),
        "reused": row.reused,
        "crashes": sum(each.stage == "crash" for each in episodes),
        "failures": [
            {"stage": stage, "cause": cause, "count": count} for (stage, cause), count in causes.most_common()
        ],
        "model": ("failed" if failed_trainings else "trained" if training else "shipped") if row.models else None,
        "training": training,
        "failed_trainings": failed_trainings,
        "failed_episodes": [
            {name: getattr(each, name) for name in ("seed", "stage", "cause", "reason")}
            | {"command": repeat_command(study, row, each.seed)}
            for each in episodes
            if not each.success
        ],
    }


def _conditions(study: Study, row: Row) -> dict[str, Any]:
    """Say what the row played. The mission is read as the workers got it, since its file may have changed by now."""
    bundle = row.bundle
    file = read_yaml(bundle.file_set.files[bundle.path], bundle.path)
    suite = file["suites"][row.suite]
    parts = ("set", "on_model") if bundle.backend == "model" else ("set",)
    changes = {key: value for part in parts for key, value in (suite[part].data or {}).items()}
    return {
        "mission_description": file["description"].data or "",
        "suite_description": suite["description"].data or "",
        "suite_settings": [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in changes.items()],
        "settings": list(study.settings),
        "plugins": list(bundle.plugins),
        "first_seed": study.seeds[0],
        "last_seed": study.seeds[-1],
    }


def _training(models: Sequence[LearnedModel]) -> dict[str, Any] | None:
    """Sum up the trainings that gave a model."""
    if not (trained := [(model.job.bundle, model.report) for model in models if model.job and model.report]):
        return None
    bundles, reports = zip(*trained, strict=True)
    return {
        "suite": bundles[0].suite,
        "backend": bundles[0].backend,
        "seeds": len(reports),
        **{name: fmean(report[name] for report in reports) for name in ("skill_calls", "wall_seconds")},
        "curves": [_curve(report["history"]) for report in reports],
        "greedy": [report["greedy"] for report in reports],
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
        "identical": _are_identical(list(episodes)),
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


def _regret(episodes: Sequence[EpisodeResult]) -> dict[str, float | None]:
    """Give the expected job time over the best policy's, minus 1, if every episode's world has been solved."""
    if not all(each.regret for each in episodes) or not (best := sum(each.regret[1] for each in episodes)):
        return {"regret": None, "best_seconds": None}
    wasted = sum(each.regret[0] for each in episodes)
    return {"regret": round(wasted / best, 4), "best_seconds": round(best / len(episodes), 3)}


def _are_identical(episodes: Sequence[EpisodeResult]) -> bool:
    """Tell whether there are several episodes, and the seed made no difference to how they went."""
    outcomes = [(each.success, each.skills, each.refusals, each.seconds, each.stage, each.orders) for each in episodes]
    return len(outcomes) > 1 and all(each == outcomes[0] for each in outcomes)


def _by_name(figures: Sequence[Mapping[str, float]]) -> dict[str, Any]:
    """Estimate each figure's mean over the episodes that have it."""
    names = dict.fromkeys(name for each in figures for name in each)
    return {name: bootstrap([each[name] for each in figures if name in each]) for name in names}


def _curve(history: Sequence[dict[str, Any]], points: int = 25) -> list[tuple[int, float]]:
    """Give the skill calls so far and the share of successes while exploring, for some stretches of training."""
    size, calls, curve = max(1, math.ceil(len(history) / points)), 0, []
    for start in range(0, len(history), size):
        stretch = history[start : start + size]
        calls += sum(each["skills"] for each in stretch)
        curve.append((calls, round(fmean(each["success"] for each in stretch), 3)))
    return curve
