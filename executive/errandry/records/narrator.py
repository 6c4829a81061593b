"""A run told as plain data: a header, and then frames that hold what has changed."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from py_trees import composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

from errandry.errors import Abort
from errandry.logic.actions import Action
from errandry.logic.rebuilding import Translation
from errandry.runtime.observer import Observer
from errandry.runtime.results import Failure, Result, Step
from errandry.runtime.run import Run
from errandry.tree.achieve import Achieve
from errandry.tree.draw import detail
from errandry.tree.leaves import Check, Priority, SkillLeaf

SCENE_SECONDS = 0.1
MAP_SECONDS = 8.0

_STATUSES = {Status.RUNNING: "running", Status.SUCCESS: "succeeded", Status.FAILURE: "failed", Status.INVALID: "halted"}
_KINDS = {
    Achieve: "achieve",
    SkillLeaf: "skill",
    Check: "check",
    Priority: "priority",
    composites.Sequence: "sequence",
    composites.Selector: "fallback",
    composites.Parallel: "parallel",
    decorators.Decorator: "decorator",
}


class Narrator(Observer):
    """The observer that tells a run as plain data. Each of `listeners` is given the header, and then every frame."""

    visits_nodes = True

    def __init__(self, run: Run) -> None:
        self.listeners: list[Callable[[dict[str, Any]], None]] = []
        self._run, self._context, self._ids = run, run.context, run.node_ids
        self._frame: dict[str, Any] = {}
        self._statuses: dict[Behaviour, Status] = {}
        self._running: dict[Behaviour, None] = {}
        self._failure: Failure | None = None
        self._plans: dict[Behaviour, Sequence[Action]] = {}
        self._figures: dict[str, Any] = {}
        self._facts = self._context.model.start & ~self._context.model.facts.numbers
        self._state = "running"
        self._next_scene = self._next_map = 0.0
        run.context.observers.append(self)
        if run.context.orders:
            run.context.orders.on_change.append(lambda order: self._add("orders", order.to_json()))

    def tell(self, **more: Any) -> None:
        """Send what has gathered, with any further keys."""
        self._gather().update(more)
        frame, self._frame = self._frame, {}
        for listener in self.listeners:
            listener(frame)

    def _gather(self) -> dict[str, Any]:
        if not self._frame:
            self._frame = {"kind": "frame", "t": round(self._context.time, 4)}
        return self._frame

    def _add(self, key: str, item: Any) -> None:
        self._gather().setdefault(key, []).append(item)

    def on_start(self) -> None:
        """Send the header and the first frame."""
        run, simulation = self._run, self._context.backend.simulation
        mission, goal = run.mission, run.program.goal
        header = {
            "kind": "header",
            "mission": mission.name,
            "backend": run.backend_name,
            "seed": self._context.seed,
            "selector": run.selector or mission.file["selector"].data,
            "goal": goal and str(goal),
            "facts": self._context.model.facts.names(self._facts),
            "sources": {str(path): source_text(path.read_bytes()) for path in mission.sources},
            "tree": self._describe(run.root),
            "scenery": simulation.scenery() if simulation else [],
            "origin": simulation and simulation.origin,
        }
        for listener in self.listeners:
            listener(header)
        self._note_facts()
        self.on_tick()

    def _describe(self, node: Behaviour) -> dict[str, Any]:
        file, line = self._context.place_of(node)
        kind = next((name for each, name in _KINDS.items() if isinstance(node, each)), "other")
        children = [self._describe(child) for child in node.children]
        described = {"id": self._ids[node], "name": node.name, "kind": kind, "file": file, "line": line}
        return {**described, "detail": "\n".join(detail(node)), "children": children}

    def on_visit(self, node: Behaviour) -> None:
        """Note a node's new status, and a new failure."""
        status = node.status
        if self._statuses.get(node) is status or node not in self._ids:
            return
        self._statuses[node] = status
        self._add("nodes", (self._ids[node], _STATUSES[status]))
        if status is Status.RUNNING:
            self._running[node] = None
            return
        self._running.pop(node, None)
        if status is Status.FAILURE and (failure := self._context.failure) not in (None, self._failure):
            assert failure is not None
            self._failure = failure
            self._add("failures", {"node": self._ids[node], "reason": failure.explain(), **failure.where._asdict()})
        if not isinstance(node.parent, Priority):  # so that its next run shows, even with the same ending
            for child in node.children:
                self._statuses.pop(child, None)

    def on_call(self, step: Step) -> None:
        """Note a call as it stands, with the remaining plan if that is new."""
        assert step.node is not None
        node = step.node if step.node in self._ids else step.node.parent
        call = {"n": step.number, "node": node and self._ids.get(node), **step.to_json(), **step.where._asdict()}
        if isinstance(node, Achieve) and step.outcome == "running":
            if node.plan != tuple(self._plans.get(node, ())[1:]):
                call["plan"] = list(map(str, node.plan))
            self._plans[node] = node.plan
        self._add("calls", call)

    def on_step(self, step: Step) -> None:
        """Note how a call ended, and the facts after it."""
        self.on_call(step)
        self._note_facts()

    def on_world(self, translation: Translation) -> None:
        """Note the facts that have left the world or come into it."""
        for fact in translation.old.among(self._facts):
            if not translation.removed.isdisjoint(fact.objects):
                self._note_fact("false", str(fact))
        self._facts = translation(self._facts)
        self._note_facts()

    def _note_facts(self) -> None:
        """Sense every fact for the reader. The run itself senses only those that it needs, and is left as it is."""
        context, state = self._context, self._context.knowledge.state
        facts = context.model.facts
        if context.backend.senses and not context.replaying:
            with suppress(Abort):
                state = context.backend.observe(state, facts.observed & ~facts.unknown(state))
        for key, changed in (("true", state & ~self._facts), ("false", self._facts & ~state)):
            for name in facts.names(changed):
                self._note_fact(key, name)
        for fluent in facts.fluents_in(state ^ self._facts):
            self._gather().setdefault("values", {})[str(facts.listed[fluent.index])] = fluent.value(state)
        self._facts = state

    def _note_fact(self, key: str, name: str) -> None:
        other = self._gather().get("false" if key == "true" else "true", [])
        if name in other:
            other.remove(name)
        else:
            self._add(key, name)

    def on_tick(self) -> None:
        """Send what has changed, and the scene when that is due."""
        for node in [node for node in self._running if node.status is not Status.RUNNING]:
            self.on_visit(node)
        if self._frame:
            self.tell()
        if self._run.state != self._state and self._run.state in ("running", "paused"):
            self._state = self._run.state
            self.tell(state=self._state)
        if self._context.time >= self._next_scene and self._context.backend.simulation is not None:
            self._next_scene = self._context.time + SCENE_SECONDS - 1e-6
            self._tell_scene()

    def _tell_scene(self) -> None:
        backend, now = self._context.backend, self._context.time
        assert backend.simulation is not None
        figures = {name: shape.rounded() for name, shape in backend.simulation.figures().items()}
        before, self._figures = self._figures, figures
        moved = {name: figures.get(name) for name in before | figures if figures.get(name) != before.get(name)}
        with_map = now >= self._next_map
        belief = backend.robot.belief(with_map) if backend.robot else {}
        self._next_map = now + MAP_SECONDS if with_map else self._next_map
        if moved or belief:
            self.tell(**{key: value for key, value in (("figures", moved), ("belief", belief)) if value})

    def on_end(self, result: Result) -> None:
        """Send the last frame."""
        for node in list(self._running):
            self.on_visit(node)
        self.tell(result=result.to_json())


def source_text(content: bytes) -> str:
    """Decode a file that has been read as YAML, so is UTF-8 or starts with UTF-16's mark."""
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
