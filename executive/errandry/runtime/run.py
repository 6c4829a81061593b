"""The parts of one run, looked up by name: its program, its backend and its selectors."""

import random
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from errandry.backends.base import Backend, BackendFactory, Setup
from errandry.errors import InputError, describe
from errandry.mission.loader import Mission
from errandry.runtime.context import Context
from errandry.selectors.base import Episode, Selector, SelectorFactory, Task


class Stage:
    """Whatever goes wrong in making the parts is bad input, since nothing has moved yet."""

    def __init__(
        self, mission: Mission, backend: str | None, seed: int, model: str | Path | None = None, gui: bool = False
    ) -> None:
        if seed < 0:
            raise InputError(f"the seed must be 0 or more, not {seed}")
        self._registry = registry = mission.registry
        self._model_file = None if model is None else Path(model)
        self.program = mission.program(seed)
        self.backend_name = backend or mission.default_backend
        self._make_backend: BackendFactory = registry.get("backend", self.backend_name)
        make_robot = partial(registry.make_robot, mission.plugins, mission.file["robot"])
        self._setup = Setup(self.program.model, mission.scene, make_robot, seed, gui)

    @cached_property
    def episode(self) -> Episode:
        """What the run gives its selectors."""
        return Episode(random.Random(f"selector {self._setup.seed}"), self._model_file)

    def context(self, make_selector: Callable[[Task, str | None], Selector]) -> Context:
        """Make the state that the run's nodes share."""
        return Context(self.program.model, self._setup.seed, make_selector, self.program.max_skills)

    def selector(self, task: Task, name: str) -> Selector:
        """Make a selector for a task."""
        factory: SelectorFactory = self._registry.get("selector", name, task.where)
        try:
            return factory(task, self.episode)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the selector '{name}' could not start: {describe(error)}", task.where) from error

    def start_backend(self) -> Backend:
        """Start the backend, with its clock at 0."""
        try:
            backend = self._make_backend(self._setup)
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the {self.backend_name} backend could not start: {describe(error)}") from error
        if backend.is_real:  # its clock has run while the robot was made
            backend.set_time(0.0)
        return backend
