"""Several navigators on the same episodes in several worlds, on many workers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from errandry.comparison.code import Code
from errandry.comparison.file_set import FileSet, absolute
from errandry.comparison.statistics import bootstrap, wilson
from errandry.comparison.workers import DaskWorkers, LocalWorkers, cores
from errandry.errors import InputError, describe, unknown
from errandry.maps import read_map
from errandry.plugins.registry import Registry
from errandry_sim.buildings.episodes import PointGoalResult, Score, evaluate
from errandry_sim.buildings.simulator import Simulator
from errandry_sim.buildings.worlds import BUILDING, World
from errandry_sim.scenes.building.scene import BuildingScene

BACKENDS = ("2d", "pybullet")
_EPISODES_A_JOB = 10


@dataclass(frozen=True)
class Study:
    """Navigators by name, each to be run in every world on every seed. A map takes the place of buildings."""

    navigators: Sequence[str]
    seeds: range
    worlds: Sequence[World] = (BUILDING,)
    backend: str = "2d"
    map_file: Path | None = None
    plugins: Sequence[Path] = ()


class ScoreRow(NamedTuple):
    """One navigator's score in one world."""

    navigator: str
    world: World
    score: Score


def summary(score: Score) -> dict[str, Any]:
    """Give a score's means with their 95% intervals: Wilson's for the shares, and a bootstrap's for SPL."""
    episodes, endings = len(score.outcomes), Counter(each.ending for each in score.outcomes)
    spl = bootstrap([each.spl for each in score.outcomes])
    return {
        "episodes": episodes,
        "success": score.success,
        "success_ci": wilson(endings["success"], episodes),
        "collision": score.collision,
        "collision_ci": wilson(endings["collision"], episodes),
        "spl": score.spl,
        "spl_ci": spl and spl["ci"],
        "endings": endings,
        "outcomes": [{**asdict(each), "spl": each.spl} for each in score.outcomes],
    }


def run(
    study: Study,
    workers: int | None = None,
    scheduler: str | None = None,
    on_result: Callable[[PointGoalResult], None] = lambda result: None,
) -> list[ScoreRow]:
    """Play a study on `workers` local processes, by default one for each core, or else on a Dask `scheduler`."""
    if not (study.navigators and study.worlds and study.seeds):
        raise InputError("a study needs a navigator, a world and a seed")
    if study.backend not in BACKENDS:
        raise InputError(unknown("backend", study.backend, BACKENDS))
    if study.map_file and any(world.kind != "building" for world in study.worlds):
        raise InputError("a map takes the place of buildings, and goes with no other kind of world")
    if study.map_file:
        read_map(study.map_file)  # finds a broken one before workers start
    registry = Registry(study.plugins)
    for name in study.navigators:
        registry.get("navigator", name)

    played: dict[tuple[str, World], list[PointGoalResult]] = {
        (name, world): [] for world in study.worlds for name in study.navigators
    }
    parts = [study.seeds[first : first + _EPISODES_A_JOB] for first in range(0, len(study.seeds), _EPISODES_A_JOB)]
    plugins, map_file = [Path(absolute(each)) for each in study.plugins], study.map_file
    study = replace(study, plugins=plugins, map_file=map_file and Path(absolute(map_file)))
    file_set = FileSet.of([*study.plugins, *BuildingScene(map=study.map_file).files()])
    jobs = [_ScoringJob(study, file_set, name, world, seeds) for name, world in played for seeds in parts]
    for job, results in _results(jobs, workers, scheduler, registry):
        played[job.navigator, job.world] += results
        for result in results:
            on_result(result)
    return [ScoreRow(*key, Score(sorted(results, key=lambda each: each.seed))) for key, results in played.items()]


@dataclass(frozen=True)
class _ScoringJob:
    study: Study
    file_set: FileSet
    navigator: str
    world: World
    seeds: range

    def __call__(self) -> Sequence[PointGoalResult]:
        root, body = self.file_set.open(), Simulator
        factory = Registry([f"{root}{each}" for each in self.study.plugins]).get("navigator", self.navigator)
        map_file = self.study.map_file and f"{root}{self.study.map_file}"
        if self.study.backend == "pybullet":
            from errandry_sim.buildings.embodied import EmbodiedSimulator

            body = EmbodiedSimulator
        try:
            return evaluate(factory, self.seeds, map_file, self.world, body).outcomes
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"an episode of the navigator '{self.navigator}' raised {describe(error)}") from error

    def split(self) -> Sequence[Self]:
        return [replace(self, seeds=range(seed, seed + 1)) for seed in self.seeds]

    def crashed(self, reason: str) -> Sequence[PointGoalResult]:
        return [PointGoalResult(seed, "crash", 0.0, 0.0, 0.0, 0.0, 0.0) for seed in self.seeds]


def _results(
    jobs: list[_ScoringJob], workers: int | None, scheduler: str | None, registry: Registry
) -> Iterator[tuple[_ScoringJob, Sequence[PointGoalResult]]]:
    """Run jobs, in this process if they would keep only one local worker busy."""
    count = min(workers or cores(), len(jobs))
    if count == 1 and not scheduler:
        yield from ((job, job()) for job in jobs)
        return
    code = Code.of(registry)
    with closing(DaskWorkers(scheduler, code) if scheduler else LocalWorkers(count, code)) as pool:
        yield from pool.run(jobs)
