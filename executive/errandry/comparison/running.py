"""Running a comparison: training the models that are missing, and then playing the episodes that are."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import Any, NoReturn

from errandry.comparison.bundle import Bundle
from errandry.comparison.code import Code
from errandry.comparison.file_set import digest
from errandry.comparison.jobs import EpisodeJob, EpisodeResult, ModelFile
from errandry.comparison.reads import changed
from errandry.comparison.report import check_reports
from errandry.comparison.store import EpisodeLog, cache_model, cached_report
from errandry.comparison.study import LearnedModel, Row, Study, rows_of
from errandry.comparison.summary import summary
from errandry.comparison.workers import DaskWorkers, LocalWorkers, Workers, cores
from errandry.errors import InputError, Where
from errandry.plugins.registry import Registry
from errandry.reading.files import check_writable
from errandry.runtime.signals import deferring_interrupts

_SEEDS_A_JOB = 25
"""On a backend with no scene to simulate, where an episode is quicker than sending it."""

type Progress = Callable[[str, int], AbstractContextManager[Callable[[str], None]]]


def compare(
    study: Study,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda what, total: nullcontext(lambda remark: None),
    publish: Callable[[list[dict[str, Any]]], object] = lambda results: None,
) -> list[dict[str, Any]]:
    """Run a study, and give a summary of each row.

    Episodes are saved under `out` as they arrive. If the same study was interrupted there, it goes on from them; it has
    finished once `publish` has taken its results. They run on a Dask `scheduler`, or else on `workers` local processes:
    by default one for each core, or one in all where a backend may be a real robot.
    """
    registry = Registry(study.plugins)
    code = Code.of(registry)
    rows = list(rows_of(study, registry, code))
    check_reports(out)
    identity = digest(study.seeds, [(row.bundle.path, row.suite, row.selector, row.bundle.backend) for row in rows])
    log = EpisodeLog(Path(out, "episodes.jsonl"), identity)
    models = [model for row in rows for model in row.models]
    bundles = [*(row.bundle for row in rows), *(model.job.bundle for model in models if model.job)]
    count = workers or (cores() if all(bundle.is_simulated for bundle in bundles) else 1)
    with (
        deferring_interrupts(_interrupt, lambda: True),
        closing(DaskWorkers(scheduler, code) if scheduler else LocalWorkers(count, code)) as pool,
    ):
        _train(models, pool, progress)
        _play(study, rows, code, log, pool, progress)
    results = [summary(study, row, rows) for row in rows]
    publish(results)
    log.finish()
    return results


def _interrupt() -> NoReturn:
    """Leave at once, whatever the signal. It is the workers that have something to wind down."""
    raise KeyboardInterrupt


def _check_files(files: Mapping[str, str], bundle: Bundle) -> None:
    """Refuse a result that came from another copy of a file. A real robot's readings may well arrive in files."""
    for path in changed(files) if bundle.is_simulated else ():
        if Path(path).exists():
            cause = "a worker has read another copy of this file, or has none, or it changed during the comparison"
            raise InputError(f"{cause}; give every worker the same file, and start it anew", Where(path))


def _train(models: Sequence[LearnedModel], pool: Workers, progress: Progress) -> None:
    for model in models:
        model.report = cached_report(model.path) if model.job else None
    needed = {model.path: model.job for model in models if model.job and model.report is None}
    jobs = {job: path for path, job in needed.items()}
    check_writable(*needed)
    with progress("models trained", len(jobs)) as advance:
        for job, trained in pool.run(jobs):
            _check_files(trained.files, job.bundle)
            if not trained.error:
                cache_model(jobs[job], trained)
            for model in models:
                if model.path == jobs[job]:
                    model.report, model.error = trained.report, trained.error
            advance(f"{job.selector}, seed {job.seed}")


def _play(study: Study, rows: Sequence[Row], code: Code, log: EpisodeLog, pool: Workers, progress: Progress) -> None:
    """Fill in each row's episodes. Rows that come to the same thing share their jobs."""
    shares: list[tuple[Row, str, range]] = []
    jobs: dict[tuple[str, int], EpisodeJob] = {}
    for row in rows:
        for turn, model in enumerate(row.models or [None]):
            seeds = study.seeds[turn :: len(row.models) or 1]
            if model and model.error:
                row.played |= {
                    seed: EpisodeResult(seed, stage="setup", cause="training", reason=model.error) for seed in seeds
                }
                continue
            file = ModelFile(model.path.read_bytes(), model.suffix) if model else None
            key = digest(row.bundle.key, code.key, row.selector, file)
            shares.append((row, key, seeds))
            missing = tuple(seed for seed in seeds if log.get(key, seed) is None)
            row.reused += len(seeds) - len(missing)
            size = _SEEDS_A_JOB if row.bundle.backend in ("model", "bare") else 1
            for start in range(0, len(missing), size):
                jobs[key, missing[start]] = EpisodeJob(
                    key, row.bundle, row.selector, file, missing[start : start + size]
                )
    with progress("episodes", sum(len(job.seeds) for job in jobs.values())) as advance:
        for job, batch in pool.run(jobs.values()):
            _check_files(batch.files, job.bundle)
            log.add(job.key, batch)
            for _ in batch.episodes:
                advance(f"{Path(job.bundle.path).stem}, {job.bundle.suite}, {job.selector}")
    for row, key, seeds in shares:
        row.played |= {seed: played for seed in seeds if (played := log.get(key, seed))}
