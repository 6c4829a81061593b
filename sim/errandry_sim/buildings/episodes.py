"""The standard point-goal episode, and a navigator's score over many."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from errandry.errors import InputError, Where
from errandry.maps import read_map
from errandry.navigation import NAVIGATION_PERIOD, BaseLimits, Navigator, NavigatorFactory, Pose2
from errandry.plugins.registry import Registry
from errandry_sim.buildings.crowd import COLUMNS, scatter
from errandry_sim.buildings.floor import Floor
from errandry_sim.buildings.geometry import Reals
from errandry_sim.buildings.layouts import lay_out
from errandry_sim.buildings.routes import Routes
from errandry_sim.buildings.simulator import Person, Simulator
from errandry_sim.buildings.worlds import BUILDING, World

LIMITS = BaseLimits()
ROUTE_LENGTH = (5.0, 20.0)
ROUTE_MARGIN = 0.1
SUCCESS_DISTANCE = 0.5
SECONDS = 120.0

_TRIES = 200

type Ending = Literal["success", "collision", "timeout", "stopped_short", "no_route", "crash"]


class Rules(NamedTuple):
    """An episode's terms: the base, how near it must come to the goal (m), and how soon (s)."""

    limits: BaseLimits = LIMITS
    within: float = SUCCESS_DISTANCE
    seconds: float = SECONDS


class Search(NamedTuple):
    """What `Routes.search` found from a node, and the nodes that are an episode's length away."""

    node: int
    distances: NDArray[np.float64]
    before: NDArray[np.int32]
    ends: NDArray[np.intp]


class PointGoalEpisode(NamedTuple):
    """A point-goal task: a start and a goal in the floor's frame, and the shortest route's length between them (m).

    `people` keep to a script, and the `crowd` finds its own way.
    """

    seed: int
    floor: Floor
    start: Pose2
    goal: Pose2
    shortest: float
    people: Sequence[Person] = ()
    crowd: Reals = np.empty((0, COLUMNS))
    rules: Rules = Rules()


@dataclass(frozen=True)
class PointGoalResult:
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
    """Some episodes' results, and their means from 0 to 1."""

    outcomes: Sequence[PointGoalResult]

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
    """A floor on which episodes are drawn, all joined to any `home`. Errors point at `where` it came from."""

    def __init__(self, floor: Floor, home: Pose2 | None = None, where: Where | None = None, stride: int = 1) -> None:
        self.floor, self._where = floor, where
        self.routes = Routes(floor, LIMITS.radius + ROUTE_MARGIN, where, stride)
        self._nodes = np.arange(len(self.routes))
        if home is not None:
            self._nodes = self._nodes[np.isfinite(self.routes.search(self.routes.node(home))[0])]

    @classmethod
    def of(cls, world: World, seed: int, stride: int = 1) -> "Course":
        """Lay out the world of a seed."""
        return cls(*lay_out(world, seed), stride=stride)

    @classmethod
    def read(cls, map_file: str | Path) -> "Course":
        """Take the world that a map describes."""
        return cls(Floor.of(read_map(map_file)), where=Where(str(map_file)))

    def searches(self, rng: np.random.Generator, limit: float = math.inf) -> Iterator[Search]:
        """Search from places drawn evenly from the floor, leaving out those with nothing in range of an episode."""
        for node in rng.permutation(self._nodes)[:_TRIES]:
            distances, before = self.routes.search(node, limit)
            in_range = (distances >= ROUTE_LENGTH[0]) & (distances <= ROUTE_LENGTH[1])
            if in_range.any():
                yield Search(node, distances, before, np.flatnonzero(in_range))
        raise InputError(
            f"it has no route {ROUTE_LENGTH[0]:g} m long and {2 * (LIMITS.radius + ROUTE_MARGIN):g} m wide; "
            "check `resolution`, `negate` and `free_thresh`",
            self._where,
        )

    def episode(self, seed: int, people: int = 0, reacting: bool = True) -> PointGoalEpisode:
        """Draw a start evenly from the floor, a goal evenly from the places in range, and people joined to them."""
        rng, routes = np.random.default_rng([seed, 0]), self.routes
        searches, shortest = self.searches(rng, ROUTE_LENGTH[1]), 0.0
        while shortest < ROUTE_LENGTH[0]:
            search = next(searches)
            goal = int(rng.choice(search.ends))
            shortest = routes.length(search.before, goal)
        start = routes.place(search.node)._replace(yaw=rng.uniform(-math.pi, math.pi))
        crowd = np.zeros((people, COLUMNS))
        if people:
            x, y = routes.places[search.node]
            scatter(crowd, routes.places[np.isfinite(search.distances)], x, y, reacting, rng)
        return PointGoalEpisode(seed, self.floor, start, routes.place(goal), shortest, crowd=crowd)


def play(episode: PointGoalEpisode, factory: NavigatorFactory, body: type[Simulator] = Simulator) -> PointGoalResult:
    """Run a new navigator, which gets only readings and the goal in the frame that it starts in."""
    rng = np.random.default_rng([episode.seed, 1])
    limits, people, crowd = episode.rules.limits, episode.people, episode.crowd.copy()
    with closing(body(episode.floor, episode.start, rng, limits=limits, people=people, crowd=crowd)) as world:
        ending = _drive(episode, factory(limits), world)
    remaining = world.pose.distance(episode.goal)
    return PointGoalResult(episode.seed, ending, world.time, episode.shortest, world.travelled, remaining, world.gap)


def _drive(episode: PointGoalEpisode, navigator: Navigator, world: Simulator) -> Ending:
    navigator.observe(world.read())
    navigator.head_for(episode.start.relative(episode.goal)._replace(yaw=0.0))
    for _ in range(round(episode.rules.seconds / NAVIGATION_PERIOD)):
        command = navigator.steer()
        if not all(map(math.isfinite, command)):
            raise InputError(f"the navigator commanded {command} in episode {episode.seed}")
        world.step(command)
        if world.touched:
            return "collision"
        if world.pose.distance(episode.goal) <= episode.rules.within:
            return "success"
        if navigator.progress in ("arrived", "no_route"):
            return "stopped_short" if navigator.progress == "arrived" else "no_route"
        navigator.observe(world.read())
    return "timeout"


def evaluate(
    navigator: str | NavigatorFactory,
    seeds: Iterable[int],
    map_file: str | Path | None = None,
    world: World = BUILDING,
    body: type[Simulator] = Simulator,
) -> Score:
    """Score an installed navigator, or any other, in a kind of world. A map takes the place of its floors."""
    factory = Registry().get("navigator", navigator) if isinstance(navigator, str) else navigator
    mapped = None if map_file is None else Course.read(map_file)
    episodes = ((mapped or Course.of(world, seed)).episode(seed, world.people, world.reacting) for seed in seeds)
    return Score([play(episode, factory, body) for episode in episodes])
