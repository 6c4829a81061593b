"""What the executive asks of a backend."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from errandry.errors import InputError
from errandry.logic.actions import Action
from errandry.logic.facts import Fact
from errandry.logic.model import Model
from errandry.logic.rebuilding import Translation
from errandry.robot import Clock, Robot
from errandry.scene import Scene, Simulation

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


type Body = Generator[None, None, Any]


@dataclass(frozen=True)
class Setup:
    """What a backend is made from. `make_robot` asks the mission's plugins for the robot on some hardware."""

    model: Model
    scene: Scene | None
    make_robot: Callable[[Clock], Robot]
    seed: int = 0
    gui: bool = False


class Backend(ABC):
    """A world, its clock, and a way to act in it."""

    senses = True
    """Whether predicates are observed. If not, they are treated as beliefs."""
    is_real = False
    """Whether its world outlives the process, and goes on while the executive thinks."""
    readings = 0
    """The facts that a sensor has given a value for."""
    replaying = False
    robot: Robot | None = None
    simulation: Simulation | None = None
    simulated_parts: Sequence[object] = ()
    """The objects that make up a simulated world. A record saves their attributes, and `resume` puts them back."""

    @property
    @abstractmethod
    def time(self) -> float:
        """Seconds since the start."""

    @abstractmethod
    def perform(self, action: Action, options: Mapping[str, Any], faulty: bool) -> Body:
        """Give the body of a call, which returns the skill's value. A `faulty` one must only let time pass."""

    @abstractmethod
    def step(self, until: float) -> None:
        """Advance by one tick. A backend whose ticks vary in length must not pass `until`."""

    def observe(self, state: int, facts: int) -> int:
        """Give the state with these facts and fluents sensed anew."""
        return state

    def expect(self, seconds: float) -> None:  # noqa: B027
        """Hear how long the call that is about to be performed is declared to take."""

    def skip_ahead(self) -> None:  # noqa: B027
        """Hear that the tree only waits, so that the next step may be as long as it is allowed to be."""

    def follow(self, translation: Translation) -> None:
        """Go on with a new model, since the world's objects have changed."""
        self.readings = translation(self.readings)

    def remember[T](self, value: T) -> T:
        """Give back the value of the call that has just ended, which the run goes on to use. A tape may know it."""
        return value

    def first(self, actions: Sequence[Action]) -> Action:
        """Choose among a skill's actions, where a call left objects out."""
        return actions[0]

    def recall[T](self, key: str, ask: Callable[[], T]) -> T:
        """Give `ask()`, a number, a bool or a list of texts from outside the tree. A record's tape may know it."""
        return ask()

    def truth(self, fact: Fact) -> bool | None:
        """Read a fact from the true world, for the referee. None where there is no way to."""
        return None if self.simulation is None else self.simulation.truth(fact.predicate, fact.objects)

    def measures(self) -> Mapping[str, float]:
        """Give figures from the true world for the run's result."""
        return {} if self.simulation is None else self.simulation.measures()

    def picture(self, width: int, height: int) -> "NDArray[np.uint8]":
        """Render the world as RGB."""
        if self.simulation is None:
            raise InputError("this backend has no picture to show; a video needs a scene on the pybullet backend")
        return self.simulation.picture(width, height)

    def set_time(self, time: float) -> None:  # noqa: B027
        """Make the clock read this now: after a pause, and when a run is resumed."""

    def stop(self) -> None:
        """Tell the robot to drop its moves."""
        if self.robot is not None:
            self.robot.stop()

    def stop_limbs(self, limbs: frozenset[str]) -> None:
        """Tell the robot to drop these limbs' moves."""
        if self.robot is not None:
            self.robot.stop_limbs(limbs)

    def pause(self) -> None:
        """Tell the robot to interrupt its moves."""
        if self.robot is not None:
            self.robot.pause()

    def resume(self) -> None:
        """Tell the robot to go on."""
        if self.robot is not None:
            self.robot.resume()

    def settle(self) -> None:  # noqa: B027
        """Step until the robot is at rest, for a bounded time."""

    def close(self) -> None:
        """Free what it holds."""
        if self.simulation is not None:
            self.simulation.close()


type BackendFactory = Callable[[Setup], Backend]
