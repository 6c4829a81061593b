"""What a comparison is made of: its rows, and the models that they need."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from errandry.comparison.bundle import Bundle
from errandry.comparison.code import Code
from errandry.comparison.file_set import absolute, digest
from errandry.comparison.jobs import EpisodeResult, TrainingJob
from errandry.errors import InputError, MissingExtra, Where
from errandry.folders import cache_folder
from errandry.mission.loader import NOMINAL, Mission, find_mission, load
from errandry.plugins.registry import Registry
from errandry.runtime.execution import Execution
from errandry.selectors.base import Task
from errandry.training import TRAINING_SEEDS, TrainerKind
from errandry.tree.achieve import Achieve

DEFAULT_SELECTORS = ("hand", "planner", "q", "embedding", "adaptive")
FIRST_SEED = TRAINING_SEEDS + 1
MAX_EPISODES = 1_000_000


@dataclass(frozen=True)
class Study:
    """What to compare.

    Attributes:
        selectors: By default those of hand, planner, q, embedding and adaptive that can run here.
        suites: `all` stands for every suite of each mission.
        episodes: In each row. They are dealt in turn to a learner's training seeds.
        training_backend: By default `model`, or the simulator of the episodes for a learner that needs few calls.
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
    training_backend: str | None = None
    retrain: bool = False

    @property
    def seeds(self) -> range:
        """The seeds that every row plays."""
        return range(self.seed, self.seed + self.episodes)


@dataclass
class LearnedModel:
    """A learner's model: shipped, or else trained by a job and cached. A training leaves a report or an error."""

    path: Path
    suffix: str
    job: TrainingJob | None = None
    report: dict[str, Any] | None = None
    error: str = ""


@dataclass
class Row:
    """One selector in one suite of one mission, which the user named as `source`.

    Attributes:
        mission: Its name, followed by its source where two missions have one name.
        reused: How many of its episodes an interrupted run had played.
    """

    source: str
    mission: str
    suite: str
    selector: str
    bundle: Bundle
    models: list[LearnedModel]
    played: dict[int, EpisodeResult] = field(default_factory=dict)
    reused: int = 0


def rows_of(study: Study, registry: Registry, code: Code) -> Iterator[Row]:
    """Load every mission and suite, so that bad input is found before anything runs."""
    if not 0 < study.episodes <= MAX_EPISODES or study.training_seeds < 1 or study.seed < 0:
        raise InputError(f"a comparison needs 1 to {MAX_EPISODES:,} episodes, a training seed, and seeds from 0 up")
    sources: dict[str, str] = {}
    for named in study.missions:
        sources.setdefault(absolute(find_mission(named, registry)), str(named))
    missions = {source: load(source, registry, study.settings) for source in sources.values()}
    names = Counter(plain.name for plain in missions.values())
    for source, plain in missions.items():
        label = plain.name if names[plain.name] == 1 else f"{plain.name} ({source})"
        backend = study.backend or plain.default_backend
        for name in {backend, study.training_backend or "model"}:
            registry.get("backend", name)
        suites = [NOMINAL, *plain.file["suites"].parts] if "all" in study.suites else study.suites
        for suite in dict.fromkeys(suites):
            mission = load(source, registry, study.settings, suite, backend)
            bundle = Bundle.of(mission, backend)
            for selector in _selectors(study, mission):
                learns = selector in registry.names("trainer")
                models = _models(study, source, mission, selector, code, bundle) if learns else []
                if not learns:
                    Execution(mission, selector=selector, backend=backend)  # finds a missing section now
                yield Row(source, label, suite, selector, bundle, models)


def _selectors(study: Study, mission: Mission) -> list[str]:
    """List those to compare. One that the tree has no node for is refused, or left out if the user did not name it."""
    nodes = [node for node in mission.program(study.seed).build_tree().iterate() if isinstance(node, Achieve)]
    selectors = []
    for name in dict.fromkeys(study.selectors or DEFAULT_SELECTORS):
        mission.registry.get("selector", name)
        if not (tasks := [node.task for node in nodes if node.own_selector in (None, name)]):
            if study.selectors:
                raise _never_asked(f"the selector '{name}' would never be asked", mission, nodes)
        elif study.selectors or _is_able(name, mission.registry, tasks):
            selectors.append(name)
    if not selectors:
        raise _never_asked(f"none of {', '.join(DEFAULT_SELECTORS)} can be compared", mission, nodes)
    return selectors


def _never_asked(problem: str, mission: Mission, nodes: Sequence[Achieve]) -> InputError:
    if mission.suite != NOMINAL:
        problem += f" in the suite '{mission.suite}'"
    if not nodes:
        return InputError(f"{problem}, since the tree has no `achieve` node", Where(str(mission.path)))
    cause = "every `achieve` node names its own selector; take `selector:` off the nodes to compare"
    return InputError(f"{problem}, since {cause}", nodes[0].task.where)


def _is_able(name: str, registry: Registry, tasks: Sequence[Task]) -> bool:
    try:
        if name in registry.names("trainer"):
            registry.get("trainer", name).check()
    except MissingExtra as missing:
        logging.getLogger("errandry").warning("%s is left out, since %s", name, missing)
        return False
    return name != "hand" or all(task.has("hand") for task in tasks)


def _models(
    study: Study, source: str, mission: Mission, selector: str, code: Code, scored: Bundle
) -> list[LearnedModel]:
    kind: TrainerKind = mission.registry.get("trainer", selector)
    kind.check()
    shipped = mission.path.with_name(mission.path.stem + kind.suffix)
    if mission.suite == NOMINAL and shipped.is_file() and not (study.retrain or study.settings):
        return [LearnedModel(shipped, kind.suffix)]
    world = mission.file["suites"][mission.suite]["trained_on"].data or mission.suite
    backend = study.training_backend or (scored.backend if kind.needs_few_calls and scored.is_simulated else "model")
    bundle = Bundle.of(load(source, mission.registry, study.settings, world, backend), backend)
    key = digest(bundle.key, code.key, selector)
    return [
        LearnedModel(cache_folder() / f"{key}-{seed}{kind.suffix}", kind.suffix, TrainingJob(bundle, selector, seed))
        for seed in range(min(study.training_seeds, study.episodes))
    ]
