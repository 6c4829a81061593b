"""Backends that run skills' bodies and predicates on a robot, and the simplest of them, `bare`."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from errandry.backends.base import Backend, Body, Setup
from errandry.backends.bodies import check_reading, run_body
from errandry.declarations import Ticks
from errandry.errors import Abort, InputError, describe
from errandry.logic.actions import Action
from errandry.logic.formulas import indices
from errandry.logic.quantities import as_value
from errandry.logic.rebuilding import Translation
from errandry.robot import Clock, Robot, wait_until

BARE_PERIOD = 0.02
MAX_SETTLING_SECONDS = 5.0
NEEDS_ITS_ROBOT = "a mission with a scene needs its robot; use --backend pybullet, or --backend model"


def refuse_gui(setup: Setup, backend: str) -> None:
    """Raise if a window was asked of a backend that has none."""
    if setup.gui:
        raise InputError(f"the {backend} backend has no window; --gui needs a scene on the pybullet backend")


def _one_tick() -> Ticks:
    yield


class RobotBackend(Backend):
    """A backend that runs skills on the robot that the plugins build on `hardware`. A subclass adds `advance`."""

    robot: Robot

    def __init__(self, setup: Setup, hardware: Clock) -> None:
        self.hardware = hardware
        self.robot = setup.make_robot(hardware)
        self._model = setup.model

    @abstractmethod
    def advance(self) -> None:
        """Let one control period pass on the hardware."""

    @property
    def time(self) -> float:
        """The robot's clock."""
        return self.robot.time

    @property
    def is_real(self) -> bool:  # type: ignore[override]
        """A robot that is not simulated is real."""
        return not self.simulated_parts

    def set_time(self, time: float) -> None:
        """Shift the robot's clock against the hardware's."""
        self.robot.time_lost += self.robot.time - time

    def perform(self, action: Action, options: Mapping[str, Any], faulty: bool) -> Body:
        """Run the skill's body. A plain function takes one tick, and so does a faulty call."""
        return _one_tick() if faulty else run_body(action.skill, self.robot, {**action.arguments, **options})

    def step(self, until: float) -> None:
        """Run the limb controllers, then the world."""
        self.robot.update()
        self.advance()

    def follow(self, translation: Translation) -> None:
        """Sense the new model's facts."""
        super().follow(translation)
        self._model = translation.model

    def observe(self, state: int, facts: int) -> int:
        """Call the predicates and the quantities. One that returns None keeps its last value."""
        table, predicates = self._model.facts, self._model.vocabulary.predicates
        if facts & table.numbers:
            state, facts = self._measure(state, facts), facts & ~table.numbers
        for index in indices(facts):
            fact = table.listed[index]
            try:
                value = predicates[fact.predicate].function(self.robot, *fact.objects)
                if value is not None:
                    if type(value) is not bool:
                        check_reading(value)
                    self.readings |= 1 << index
                    state = state | 1 << index if value else state & ~(1 << index)
            except Exception as error:
                raise Abort(f"the predicate {fact} raised {describe(error)}") from error
        return state

    def _measure(self, state: int, fluents: int) -> int:
        table, quantities = self._model.facts, self._model.vocabulary.quantities
        for fluent in table.fluents_in(fluents):
            name, objects, _ = fact = table.listed[fluent.index]
            try:
                if (value := quantities[name].function(self.robot, *objects)) is not None:
                    state = fluent.written(state, as_value(value))
                    self.readings |= fluent.mask
            except Exception as error:
                raise Abort(f"the quantity {fact} raised {describe(error)}") from error
        return state

    def first(self, actions: Sequence[Action]) -> Action:
        """Take the first in the skill's own `order`, if it has one."""
        order = actions[0].skill.order
        return actions[0] if order is None else min(actions, key=lambda action: order(self.robot, *action.objects))

    def settle(self) -> None:
        """Step until the robot is at rest. A real one gets its last commands even if it seems to be."""
        if self.is_real:
            try:
                self.robot.update()
            finally:
                self.advance()
        for _ in wait_until(self.robot, lambda: self.robot.at_rest, MAX_SETTLING_SECONDS):
            self.step(math.inf)


class _TickClock:
    period = BARE_PERIOD
    ticks = 0

    @property
    def time(self) -> float:
        return self.ticks * self.period


class BareBackend(RobotBackend):
    """The backend whose hardware is only a simulated clock."""

    def __init__(self, setup: Setup) -> None:
        refuse_gui(setup, "bare")
        if setup.scene is not None:
            raise InputError(NEEDS_ITS_ROBOT)
        self._clock = _TickClock()
        super().__init__(setup, self._clock)
        self.simulated_parts = [self._clock, self.robot]

    def advance(self) -> None:
        """Count a tick."""
        self._clock.ticks += 1
