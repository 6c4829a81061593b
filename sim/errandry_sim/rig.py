"""Skills' bodies in a scene, with no mission: for training controllers, and for testing them."""

from collections.abc import Callable, Iterable
from itertools import islice, repeat
from typing import Self, cast

from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.backends.base import Setup
from errandry.declarations import Ticks
from errandry.logic.model import Model
from errandry.logic.vocabulary import Vocabulary
from errandry.robot import Robot
from errandry.runtime.context import Context
from errandry.scene import Scene, Simulation
from errandry_sim.backend import SimulatedBackend


class Rig[W: Simulation, R: Robot]:
    """A world and its robot on the executive's tick, with no conditions checked. `watch` is called after each tick."""

    def __init__(self, scene: Scene, make_robot: Callable[..., R], seed: int) -> None:
        no_skills = Model(Vocabulary({}, {}, {}), [], {})
        backend = SimulatedBackend(Setup(no_skills, scene, make_robot, seed))
        self.world, self.robot = cast(W, backend.simulation), cast(R, backend.robot)
        self.watch: Callable[[], object] = lambda: None
        self._context = Context(no_skills)
        self._context.attach(backend)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.world.close()

    def tick(self, count: int = 1) -> None:
        """Run the controllers and the physics, with no skill."""
        self._play(repeat(None, count))

    def perform(self, body: Ticks, halt_after: int | None = None) -> None:
        """Run a skill's body to its end, or halt it after some ticks. What it raises passes through."""
        self._play(islice(body, halt_after))
        body.close()

    def _play(self, ticks: Iterable[None]) -> None:
        leaf = _TicksLeaf(ticks)
        while self._context.tick(leaf) is Status.RUNNING:
            self.watch()


class _TicksLeaf(Behaviour):
    def __init__(self, ticks: Iterable[None]) -> None:
        super().__init__("body")
        self._statuses = (Status.RUNNING for _ in ticks)

    def update(self) -> Status:
        return next(self._statuses, Status.SUCCESS)
