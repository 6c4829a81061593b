"""The standard point-goal episode, and a navigator's score over many."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from errandry.errors import InputError, Where
from errandry.maps import GridMap, read_map
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, NavigatorFactory, Pose2
from errandry.plugins import Registry
from errandry_sim.buildings.floor import Floor, grid_of
from errandry_sim.buildings.generator import generate
from errandry_sim.buildings.routes import Routes
from errandry_sim.buildings.simulator import Person, Simulator

LIMITS = BaseLimits()
ROUTE_LENGTH = (5.0, 20.0)
ROUTE_MARGIN = 0.1
SUCCESS_DISTANCE = 0.5
SECONDS = 120.0

_TRIES = 200

Ending: TypeAlias = Literal["success", "collision", "timeout", "stopped_short", "no_route"]


class Episode(NamedTuple):
    """A start and a goal in the floor's frame, and the length of the shortest route between them (m)."""

    seed: int
    floor: Floor
    start: Pose2
    goal: Pose2
    shortest: float
    people: Sequence[Person] = ()


@dataclass(frozen=True)
class Outcome:
    """How an episode went. `remaining` is the straight line from where it ended to the goal. Metres and seconds."""

    seed: int
    ending: Ending
    seconds: float
    shortest: float
    travelled: float
    remaining: float
    least_gap: float

    @property
    def spl(self) -> float:
        """Success weighted by path length, S·l / max(p, l). The path p includes `remaining`, as l does."""
        return self.shortest / max(self.travelled + self.remaining, self.shortest) if self.ending == "success" else 0.0


@dataclass(frozen=True)
class Score:
    """Some episodes' outcomes, and their means from 0 to 1."""

    outcomes: Sequence[Outcome]

    @property
    def success(self) -> float:
        """The share that reached the goal."""
        return fmean(each.ending == "success" for each in self.outcomes)

    @property
    def collision(self) -> float:
        """The share that ended in contact."""
        return fmean(each.ending == "collision" for each in self.outcomes)

    @property
    def spl(self) -> float:
        """The mean of success weighted by path length."""
        return fmean(each.spl for each in self.outcomes)


class Course:
    """A world in which episodes are drawn. Errors point at `where` it came from."""

    def __init__(self, grid: GridMap, where: Where | None = None) -> None:
        self._where = where
        self.floor = Floor.of(grid)
        self._routes = Routes(self.floor, LIMITS.radius + ROUTE_MARGIN, where)

    def episode(self, seed: int, connected_to: Pose2 | None = None) -> Episode:
        """Draw a start evenly from the floor, or the part joined to a place, and a goal evenly from those in range."""
        rng, routes = np.random.default_rng([seed, 0]), self._routes
        starts = np.arange(len(routes))
        if connected_to is not None:
            starts = starts[np.isfinite(routes.search(routes.node(connected_to))[0])]
        for start in rng.permutation(starts)[:_TRIES]:
            distances, before = routes.search(start, ROUTE_LENGTH[1])
            goals = np.flatnonzero(np.isfinite(distances) & (distances >= ROUTE_LENGTH[0]))
            if len(goals) and (shortest := routes.length(before, goal := rng.choice(goals))) >= ROUTE_LENGTH[0]:
                pose = routes.place(start)._replace(yaw=rng.uniform(-math.pi, math.pi))
                return Episode(seed, self.floor, pose, routes.place(goal), shortest)
        raise InputError(
            f"it has no route {ROUTE_LENGTH[0]:g} m long and {2 * (LIMITS.radius + ROUTE_MARGIN):g} m wide; "
            "check `resolution`, `negate` and `free_thresh`",
            self._where,
        )


def generated_episode(seed: int) -> Episode:
    """Draw an episode inside the building of the same seed."""
    building = generate(seed)
    return Course(grid_of(building)).episode(seed, connected_to=building.start)


def play(episode: Episode, factory: NavigatorFactory) -> Outcome:
    """Run a new navigator, which gets only readings and the goal in the frame that it starts in."""
    rng = np.random.default_rng([episode.seed, 1])
    world = Simulator(episode.floor, episode.start, rng, limits=LIMITS, people=episode.people)
    navigator = factory(LIMITS)
    navigator.observe(world.read())
    navigator.head_for(episode.start.relative(episode.goal)._replace(yaw=0.0))
    ending: Ending = "timeout"
    for _ in range(round(SECONDS / NAVIGATION_PERIOD)):
        command = navigator.steer()
        if not all(map(math.isfinite, command)):
            raise InputError(f"the navigator commanded {command} in episode {episode.seed}")
        world.step(command)
        if world.touched:
            ending = "collision"
        elif world.pose.distance(episode.goal) <= SUCCESS_DISTANCE:
            ending = "success"
        elif navigator.progress in ("arrived", "no_route"):
            ending = "stopped_short" if navigator.progress == "arrived" else "no_route"
        else:
            navigator.observe(world.read())
            continue
        break
    remaining = world.pose.distance(episode.goal)
    return Outcome(episode.seed, ending, world.time, episode.shortest, world.travelled, remaining, world.gap)


def evaluate(
    navigator: str | NavigatorFactory,
    seeds: Iterable[int],
    map_file: str | Path | None = None,
    on_outcome: Callable[[Outcome], None] | None = None,
) -> Score:
    """Score an installed navigator, or any other, in generated buildings or in the world that a map describes."""
    factory = Registry().get("navigator", navigator) if isinstance(navigator, str) else navigator
    draw = generated_episode if map_file is None else Course(read_map(map_file), Where(str(map_file))).episode
    outcomes = []
    for seed in seeds:
        outcomes.append(play(draw(seed), factory))
        if on_outcome:
            on_outcome(outcomes[-1])
    return Score(outcomes)
