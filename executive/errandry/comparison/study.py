"""A comparison: its rows, the models that they need, and their episodes."""

import logging
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any, TypeAlias

from errandry.comparison.bundle import Bundle, digest
from errandry.comparison.jobs import Episodes, ModelFile, Played, Training
from errandry.comparison.statistics import summarise
from errandry.comparison.store import EpisodeLog, cache_folder, cache_model, cached_report
from errandry.comparison.workers import DaskWorkers, LocalWorkers, Workers, cores
from errandry.errors import InputError, MissingExtra
from errandry.execution import Execution
from errandry.mission.loader import NOMINAL, Mission, load
from errandry.plugins import Registry
from errandry.training import TRAINING_SEEDS, TrainerKind

STRATEGIES = ("hand", "planner", "q", "embedding")
FIRST_SEED = TRAINING_SEEDS + 1
MOST_EPISODES = 1_000_000
_SEEDS_A_JOB = 25
"""On a backend with no scene to simulate, where an episode is quicker than sending it."""

Progress: TypeAlias = Callable[[str, int], AbstractContextManager[Callable[[str], None]]]


@dataclass(frozen=True)
class Study:
    """What to compare.

    Attributes:
        selectors: By default those of hand, planner, q and embedding that can run here.
        suites: `all` stands for every suite of each mission.
        episodes: In each row. They are dealt in turn to a learner's training seeds.
        retrain: Train for `nominal` too, where the mission ships a model.
    """

    missions: Sequence[str | Path]
    selectors: Sequence[str] = ()
    suites: Sequence[str] = (NOMINAL,)
    episodes: int = 10
    backend: str | None = None
    seed: int = FIRST_SEED
    plugins: Sequence[str | Path] = ()
    settings: Sequence[str] = ()
    training_seeds: int = 3
    training_backend: str = "model"
    retrain: bool = False

    @property
    def seeds(self) -> range:
        """The seeds that every row plays."""
        return range(self.seed, self.seed + self.episodes)


@dataclass
class _Model:
    """A learner's model: shipped, or else trained by a job and cached."""

    path: Path
    suffix: str
    job: Training | None = None
    error: str = ""


@dataclass
class _Row:
    source: str
    mission: str
    suite: str
    selector: str
    bundle: Bundle
    models: list[_Model]
    played: dict[int, Played] = field(default_factory=dict)


def compare(
    study: Study,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda what, total: nullcontext(lambda remark: None),
) -> list[dict[str, Any]]:
    """Run a study, and give a summary of each row.

    Episodes are saved under `out` as they arrive, and those already there are not played again. They run on `workers`
    local processes, by default one for each core, or else on a Dask `scheduler`.
    """
    if not 0 < study.episodes <= MOST_EPISODES or study.training_seeds < 1 or study.seed < 0:
        raise InputError(f"a comparison needs 1 to {MOST_EPISODES:,} episodes, a training seed, and seeds from 0 up")
    rows = list(_rows(study))
    log = EpisodeLog(Path(out, "episodes.jsonl"))
    with closing(DaskWorkers(scheduler) if scheduler else LocalWorkers(workers or cores())) as pool:
        _train([model for row in rows for model in row.models], pool, progress)
        _play(study, rows, log, pool, progress)
    return [_summary(study, row, rows) for row in rows]


def _rows(study: Study) -> Iterator[_Row]:
    registry = Registry(study.plugins)
    for source in dict.fromkeys(map(str, study.missions)):
        plain = load(source, registry, study.settings)
        backend = study.backend or plain.default_backend
        for name in {backend, study.training_backend}:
            registry.get("backend", name)
        suites = [NOMINAL, *plain.file["suites"].parts] if "all" in study.suites else study.suites
        for suite in dict.fromkeys(suites):
            mission = load(source, registry, study.settings, suite, backend)
            bundle = Bundle.of(mission, backend)
            for selector in dict.fromkeys(study.selectors or _able_strategies(mission)):
                registry.get("selector", selector)
                learns = selector in registry.names("trainer") and bool(mission.program().tasks)
                models = _models(study, source, mission, suite, selector) if learns else []
                if not learns:
                    Execution(mission, selector=selector, backend=backend)  # finds a missing section now
                yield _Row(source, mission.name, suite, selector, bundle, models)


def _able_strategies(mission: Mission) -> Iterator[str]:
    registry, tasks = mission.registry, mission.program().tasks
    for name in STRATEGIES:
        try:
            if name in registry.names("trainer"):
                registry.get("trainer", name).check()
            if name != "hand" or all(task.hand for task in tasks):
                yield name
        except MissingExtra as missing:
            logging.getLogger("errandry").warning("%s is left out, since %s", name, missing)


def _models(study: Study, source: str, mission: Mission, suite: str, selector: str) -> list[_Model]:
    kind: TrainerKind = mission.registry.get("trainer", selector)
    kind.check()
    shipped = mission.path.with_name(mission.path.stem + kind.suffix)
    if suite == NOMINAL and shipped.is_file() and not (study.retrain or study.settings):
        return [_Model(shipped, kind.suffix)]
    world = mission.file["suites"][suite]["trained_on"].data or suite
    teacher = load(source, mission.registry, study.settings, world, study.training_backend)
    bundle = Bundle.of(teacher, study.training_backend)
    return [
        _Model(cache_folder() / f"{bundle.key}-{seed}{kind.suffix}", kind.suffix, Training(bundle, selector, seed))
        for seed in range(min(study.training_seeds, study.episodes))
    ]


def _train(models: Sequence[_Model], pool: Workers, progress: Progress) -> None:
    needed = {model.path: model.job for model in models if model.job and cached_report(model.path) is None}
    jobs = {job: path for path, job in needed.items()}
    with progress("models trained", len(jobs)) as advance:
        for job, trained in pool.run(jobs):
            if not trained.error:
                cache_model(jobs[job], trained)
            for model in models:
                model.error = trained.error if model.path == jobs[job] else model.error
            advance(f"{job.selector}, seed {job.seed}")


def _play(study: Study, rows: Sequence[_Row], log: EpisodeLog, pool: Workers, progress: Progress) -> None:
    keys: dict[tuple[str, str, ModelFile | None], str] = {}
    shares: list[tuple[_Row, str, range]] = []
    jobs: dict[tuple[str, int], Episodes] = {}
    for row in rows:
        for turn, model in enumerate(row.models or [None]):
            seeds = study.seeds[turn :: len(row.models) or 1]
            if model and model.error:
                row.played |= {
                    seed: Played(seed, stage="setup", cause="training", reason=model.error) for seed in seeds
                }
                continue
            file = ModelFile(model.path.read_bytes(), model.suffix) if model else None
            key = keys[row.bundle.key, row.selector, file] = digest(row.bundle.key, row.selector, file)
            shares.append((row, key, seeds))
            missing = [seed for seed in seeds if log.get(key, seed) is None]
            size = _SEEDS_A_JOB if row.bundle.backend in ("model", "bare") else 1
            for start in range(0, len(missing), size):
                jobs[key, missing[start]] = Episodes(row.bundle, row.selector, file, missing[start : start + size])
    with progress("episodes", sum(len(job.seeds) for job in jobs.values())) as advance:
        for job, episodes in pool.run(jobs.values()):
            log.add(keys[job.bundle.key, job.selector, job.model], episodes)
            for _ in episodes:
                advance(f"{Path(job.bundle.path).stem}, {job.bundle.suite}, {job.selector}")
    for row, key, seeds in shares:
        row.played |= {seed: played for seed in seeds if (played := log.get(key, seed))}


def _summary(study: Study, row: _Row, rows: Sequence[_Row]) -> dict[str, Any]:
    episodes = [row.played[seed] for seed in study.seeds]
    hand = next((each for each in rows if each.bundle is row.bundle and each.selector == "hand"), row)
    reports = [report for model in row.models if model.job and (report := cached_report(model.path))]
    training = None
    if reports:
        costs = {name: fmean(report[name] for report in reports) for name in ("skill_calls", "wall_seconds")}
        training = {"seeds": len(reports), **costs, "curves": [_curve(report["history"]) for report in reports]}
    return {
        "mission": row.mission,
        "suite": row.suite,
        "selector": row.selector,
        "backend": row.bundle.backend,
        **summarise(episodes, None if hand is row else [hand.played[seed] for seed in study.seeds]),
        "model": ("trained" if row.models[0].job else "shipped") if row.models else None,
        "training": training,
        "failed_episodes": [
            {"seed": each.seed, "stage": each.stage, "reason": each.reason, "command": _command(study, row, each.seed)}
            for each in episodes
            if not each.success
        ],
    }


def _curve(history: Sequence[dict[str, Any]], points: int = 25) -> list[tuple[int, float]]:
    """Give the skill calls so far and the share of successes, for each of some stretches of training."""
    size, calls, curve = max(1, -(-len(history) // points)), 0, []
    for start in range(0, len(history), size):
        stretch = history[start : start + size]
        calls += sum(each["skills"] for each in stretch)
        curve.append((calls, round(fmean(each["success"] for each in stretch), 3)))
    return curve


def _command(study: Study, row: _Row, seed: int) -> str:
    """Write the command that plays an episode again."""
    words = ["errandry", "run", row.source, "--selector", row.selector, "--backend", row.bundle.backend]
    words += ["--seed", str(seed), *(["--suite", row.suite] if row.suite != NOMINAL else [])]
    if row.models and row.models[0].job:
        words += ["--model", str(row.models[(seed - study.seed) % len(row.models)].path)]
    words += [word for plugin in study.plugins for word in ("--plugin", str(plugin))]
    return shlex.join([*words, *(word for setting in study.settings for word in ("--set", setting))])
