"""The parts of one run, looked up by name: its program, its selectors, its tree, its backend and its result."""

import random
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from py_trees.behaviour import Behaviour

from errandry.backends.base import BackendFactory, Setup
from errandry.errors import Abort, InputError, describe
from errandry.mission.loader import Mission
from errandry.runtime.context import Context
from errandry.runtime.late import Current
from errandry.runtime.lifecycle import Lifecycle
from errandry.runtime.referee import judge
from errandry.runtime.results import Result
from errandry.selectors.answers import checked_selector
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task
from errandry.tree.achieve import Achieve
from errandry.tree.draw import node_ids
from errandry.tree.foreign import ForeignNode, adopt_foreign_nodes


class Run:
    """One run of a mission, as its observers see it. An `Execution` or a `Rehearsal` ticks it.

    Whatever goes wrong in making the parts is bad input, since nothing has moved yet.

    Attributes:
        root: The py_trees tree, once it is built.
        node_ids: Its nodes' names: 0.2.1 is the second child of the root's third.
        foreign_nodes: Its leaves and decorators that are a plugin's own.
    """

    root: Behaviour
    node_ids: dict[Behaviour, str]
    foreign_nodes: dict[Behaviour, ForeignNode]

    def __init__(
        self,
        mission: Mission,
        selector: str | None = None,
        backend: str | None = None,
        seed: int = 0,
        model: str | Path | None = None,
        gui: bool = False,
    ) -> None:
        if seed < 0:
            raise InputError(f"the seed must be 0 or more, not {seed}")
        self.mission = mission
        self.selector = selector
        self.backend_name = backend or mission.default_backend
        self.model_file = None if model is None else Path(model)
        self.program = mission.program_to_run(seed)
        self._make_backend: BackendFactory = mission.registry.get("backend", self.backend_name)
        if selector is not None:
            mission.registry.get("selector", selector)
        make_robot = partial(mission.registry.make_robot, mission.plugins, mission.file["robot"])
        self._setup = Setup(self.program.model, mission.scene, make_robot, seed, gui)
        self._dropped_facts: Callable[[], list[str]] = list
        self.context = self._new_context()

    @property
    def state(self) -> str:
        """ready, running, paused, stopping, succeeded, failed or stopped."""
        return self._lifecycle.state

    @property
    def models_read(self) -> list[Path]:
        """The files of the trained models that its selectors use."""
        return self._episode.models_read

    def make_selector(self, task: Task, own: str | None = None) -> Selector:
        """Make the selector that a node names or, failing that, the run or the mission does."""
        name = own or self.selector or task.selector or task.untrained_selector
        factory: SelectorFactory = self.mission.registry.get("selector", name, task.where)
        try:
            return checked_selector(factory(task, self._episode), name, factory)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the selector '{name}' could not start: {describe(error)}", task.where) from error

    @cached_property
    def _lifecycle(self) -> Lifecycle:
        return Lifecycle()

    @cached_property
    def _episode(self) -> Episode:
        return Episode(random.Random(f"selector {self._setup.seed}"), self.model_file)

    def _new_context(self) -> Context:
        program = self.program
        context = Context(program.model, self._setup.seed, program.max_skills, program.max_seconds)
        if program.takes_orders:
            from errandry.orders.admission import Admission

            context.orders = self.mission.order_book(lambda: context.model.vocabulary, context.seed)
            context.before_tick = admission = Admission(context, context.orders, program.watched)
            self._dropped_facts = admission.dropped_facts
        return context

    def _build_tree(self) -> None:
        self.context.make_selector = self.make_selector
        self.root = self.program.build_tree(self.context)
        self.node_ids = node_ids(self.root)
        self._goal = self.program.late_goal and Current(self.context, self.program.late_goal)
        self.foreign_nodes = adopt_foreign_nodes(self.root, self.context)

    def _start_backend(self) -> None:
        """Start the backend with its clock at 0, and attach the context to it."""
        try:
            backend = self._make_backend(self._setup)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the {self.backend_name} backend could not start: {describe(error)}") from error
        try:
            if backend.is_real:  # its clock has run while the robot was made
                backend.set_time(0.0)
            self.context.attach(backend, self.program.hidden)
        except BaseException:
            backend.close()
            raise

    def _draft(
        self, status: str, ending: str, reason: str, seconds: float, unverified: list[str], measures: dict[str, float]
    ) -> Result:
        """Give the result as it stands before plugins have measured it, and the backend is closed."""
        context = self.context
        facts, state = context.model.facts, context.knowledge.state
        return Result(
            mission=self.mission.name,
            backend=self.backend_name,
            seed=context.seed,
            status=status,
            ending=ending,
            reason=reason,
            sim_seconds=seconds,
            wall_seconds=0.0,
            steps=context.steps,
            facts=facts.names(state) + self._dropped_facts(),
            values=facts.values(state),
            measures=measures,
            unverified=unverified,
            orders=list(context.orders.close(seconds)) if context.orders else [],
        )

    def _judge(self) -> list[str]:
        """Raise unless the goal holds, and list its unverified facts. A tree that is one `achieve` has that goal."""
        context, root = self.context, self.root
        if context.verdicts:
            raise Abort("; ".join(context.verdicts))
        goal = root.task.goal if type(root) is Achieve else None
        goal = goal if self._goal is None else self._goal.get()
        context.knowledge.expire()
        return [] if goal is None else judge(goal, context.model.facts, context.knowledge, context.backend)
