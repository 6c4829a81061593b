"""Running a mission: the tick loop, and the one way that it ends."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from py_trees.common import Status

from errandry.context import LimitReached
from errandry.errors import Abort, InputError, describe
from errandry.interrupts import deferring_interrupts
from errandry.lifecycle import END_STATES, Lifecycle
from errandry.mission.loader import Mission, load
from errandry.results import Result, Step
from errandry.robot import TIME_TOLERANCE
from errandry.selectors.base import Selector, Task
from errandry.staging import Stage

_PAUSED_POLL_SECONDS = 0.02


class Execution:
    """One run of a mission. Making it builds the tree and the selectors; the first tick starts the backend.

    Args:
        selector: Takes the place of the mission's `selector`. A node that names its own keeps it.
        backend: By default `pybullet` for a mission with a scene, and `bare` otherwise.
        model: A trained model for the selector.
        on_step: Each is called with every call that ends.
        on_tick: Each is called with this execution after every step of the world.

    Attributes:
        root: The py_trees tree.
        result: None until it has ended.
    """

    def __init__(
        self,
        mission: Mission,
        *,
        selector: str | None = None,
        backend: str | None = None,
        seed: int = 0,
        model: str | Path | None = None,
        gui: bool = False,
        on_step: Sequence[Callable[[Step], None]] = (),
        on_tick: Sequence[Callable[["Execution"], None]] = (),
    ) -> None:
        self.mission = mission
        self._stage = Stage(mission, backend, seed, model, gui)
        self.program = self._stage.program
        if selector is not None:
            mission.registry.get("selector", selector)
        self._selector = selector
        self.context = self._stage.context(self._make_selector)
        self.context.on_step += on_step
        self.on_tick = list(on_tick)
        self.root = self.program.root(self.context)
        self.result: Result | None = None
        self.stop_reason: str | None = None
        self._lifecycle = Lifecycle()
        self._wants_pause = False
        self._began = 0.0

    @property
    def state(self) -> str:
        """ready, running, paused, stopping, succeeded, failed or stopped."""
        return self._lifecycle.state

    def pause(self) -> None:
        """Ask for the robot to come to rest on the next tick, with the mission's clock stopped."""
        self._wants_pause = True

    def resume(self) -> None:
        """Ask for a paused mission to go on."""
        self._wants_pause = False

    def stop(self, reason: str = "stopped on request") -> None:
        """Ask for the mission to halt on the next tick. Like `pause`, it may be called from any thread."""
        self.stop_reason = reason

    def run(self) -> Result:
        """Tick until it ends. Ctrl-C halts the skills, stops the robot, sets `result` and then raises."""
        with deferring_interrupts(partial(self.stop, "interrupted"), lambda: self.state in ("stopping", *END_STATES)):
            while self.tick():
                if self.state == "paused":
                    time.sleep(_PAUSED_POLL_SECONDS)
        assert self.result is not None
        return self.result

    def tick(self) -> bool:
        """Tick the tree and step the world. Returns whether there is more to do."""
        if self.result is not None:
            return False
        if self._lifecycle.state == "ready":
            self._start()
        try:
            ending = self._advance()
        except KeyboardInterrupt:
            self._end("stopped", "stop", "interrupted")
            raise
        except (InputError, OSError) as error:
            self._end("failed", "crash", str(error))
            raise
        except LimitReached as limit:
            ending = "failed", "limit", f"{limit}{self._latest_setback()}"
        except Exception as error:
            ending = "failed", "crash", str(error) if isinstance(error, Abort) else describe(error)
        if ending is not None:
            self._end(*ending)
        return ending is None

    def _make_selector(self, task: Task, own: str | None) -> Selector:
        return self._stage.selector(task, own or self._selector or task.selector or task.untrained_selector)

    def _start(self) -> None:
        self._began = time.perf_counter()
        self.context.attach(self._stage.start_backend())
        self._lifecycle.trigger("start")

    def _advance(self) -> tuple[str, str, str] | None:
        """Do one tick. Returns the end state, what ended it and the reason if the mission is over."""
        context, root = self.context, self.root
        if self.stop_reason is not None:
            return "stopped", "stop", self.stop_reason
        if self._wants_pause or self._lifecycle.state == "paused":
            self._tick_paused()
            return None
        status = context.tick_tree(root)
        if status == Status.SUCCESS:
            return "succeeded", "tree", ""
        if status != Status.RUNNING:
            return "failed", "tree", str(context.failure or f"{root.name} failed")
        if context.time >= self.program.most_seconds - TIME_TOLERANCE:
            raise LimitReached(f"the limit of {self.program.most_seconds:g} seconds was reached")
        context.advance_world(self.program.most_seconds)
        for listener in self.on_tick:
            listener(self)
        return None

    def _tick_paused(self) -> None:
        context = self.context
        if self.state == "running":
            self._lifecycle.trigger("pause")
            before = context.backend.time
            context.backend.pause()
            context.backend.settle()
            context.paused_seconds += context.backend.time - before
            context.knowledge.expire()
        elif not self._wants_pause:
            self._lifecycle.trigger("resume")
            context.backend.resume()

    def _latest_setback(self) -> str:
        step = next((step for step in reversed(self.context.steps) if step.outcome in ("failed", "refused")), None)
        return f"; the latest setback: {step.describe()}" if step else ""

    def _end(self, status: str, ending: str, reason: str) -> None:
        """Halt every skill, stop the robot, judge the goal and close the backend, whatever goes wrong on the way."""
        self._lifecycle.trigger("wind_down")
        context, seconds = self.context, self.context.time
        troubles: list[str] = []

        def attempt(action: Callable[[], Any]) -> None:
            try:
                action()
            except (Exception, KeyboardInterrupt) as error:
                troubles.append(str(error) if isinstance(error, Abort) else describe(error))

        for call in list(context.running):
            attempt(partial(call.halt, reason))
        if self.root.status == Status.RUNNING:
            attempt(partial(self.root.stop, Status.INVALID))
        if status == "succeeded":
            attempt(context.backend.settle)  # limbs may still be finishing the last skill's move
        attempt(context.backend.stop)
        attempt(context.backend.settle)
        if status == "succeeded":
            ending = "crash" if troubles else "referee"
            attempt(self._judge)
            ending = ending if troubles else "tree"
        measures: dict[str, float] = {}
        attempt(lambda: measures.update(context.backend.measures()))
        attempt(context.backend.close)
        status = "failed" if troubles and status == "succeeded" else status
        self._lifecycle.trigger(f"end_{status}")
        self.result = Result(
            mission=self.mission.name,
            backend=self._stage.backend_name,
            seed=context.seed,
            status=status,
            ending=ending,
            reason="; ".join(filter(None, (reason, *troubles))),
            sim_seconds=seconds,
            wall_seconds=time.perf_counter() - self._began,
            steps=context.steps,
            measures=measures,
            facts=context.model.facts.names(context.knowledge.state),
        )

    def _judge(self) -> None:
        """Raise unless the goal is observed to hold, and holds in the true world too."""
        goal, knowledge = self.program.goal, self.context.knowledge
        knowledge.expire()
        if goal is None:
            return
        if not knowledge.holds(goal):
            raise Abort(f"the tree succeeded, but the goal still needs {goal.lacking(knowledge.state)}")
        truth = self.context.backend.referee(knowledge.state, goal.support)
        if not goal.holds(truth):
            raise Abort(f"the referee finds that the goal still needs {goal.lacking(truth)}")


def run(mission: Mission | str | Path, **options: Any) -> Result:
    """Run a mission to its end. The options are those of `Execution`."""
    return Execution(mission if isinstance(mission, Mission) else load(mission), **options).run()
