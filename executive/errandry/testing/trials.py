"""Running one skill, and comparing what it did with what it declares."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from errandry.errors import InputError, Where
from errandry.logic.formulas import union
from errandry.logic.model import Model
from errandry.mission.compiler import Compiler
from errandry.mission.loader import Mission, load
from errandry.reading.entry import Entry
from errandry.runtime.referee import true_state
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.results import Step

CallSpec: TypeAlias = str | Mapping[str, Mapping[str, Any]]
"""As in a mission file: "water", or {"water": {"plant": "fern"}}."""

_TEST = Where("the test")


@dataclass(frozen=True)
class Trial:
    """One call, and the facts around it. In a scene they are the true world's, once the robot is at rest.

    Attributes:
        surprises: Each way in which the facts differ from what the declaration says.
        robot: None on a backend that has none.
    """

    step: Step
    before: frozenset[str]
    after: frozenset[str]
    surprises: Sequence[str]
    robot: Any

    @property
    def gained(self) -> frozenset[str]:
        """The facts that became true."""
        return self.after - self.before

    @property
    def lost(self) -> frozenset[str]:
        """The facts that became false."""
        return self.before - self.after


def run_skill(
    mission: Mission | str | Path,
    call: CallSpec,
    *,
    facts: Sequence[str] | None = None,
    prepare: Callable[[Any], object] | None = None,
    after: Sequence[CallSpec] = (),
    backend: str | None = None,
    seed: int = 0,
) -> Trial:
    """Run one call in a mission's world, without its tree and its faults.

    Args:
        facts: What is true at the start, in place of the mission's first facts. Predicates still come from the robot.
        prepare: Is given the robot first, to put it in a state.
        after: Calls to make before it, which must succeed.
    """
    __tracebackhide__ = True
    world = _world_of(mission if isinstance(mission, Mission) else load(mission), facts)
    model = world.program(seed).model
    _mention_every_predicate(model)
    compiler = Compiler(model, world.registry, Entry({}, _TEST), (world.path,))
    *earlier, request = [compiler.request(Entry.of(each, _TEST)) for each in (*after, call)]
    given = union(model.condition(fact).support for fact in facts or ())
    given &= ~model.facts.unknown(given)
    with closing(Rehearsal(world, backend=backend, seed=seed)) as rehearsal:
        robot = rehearsal.context.backend.robot
        if facts is not None:
            rehearsal.context.knowledge.start_from(given)
        if prepare is not None:
            if robot is None:
                raise InputError("`prepare` needs a robot, and this backend has none; give `facts` instead")
            prepare(robot)
        if unseen := model.facts.names(given & ~rehearsal.facts):
            raise AssertionError(
                f"the robot does not observe {', '.join(unseen)}, and `facts` cannot overrule a predicate;"
                " bring it about with `prepare` or `after`, or use backend='model'"
            )
        for each in earlier:
            if (step := rehearsal.call(each)).outcome != "succeeded":
                raise AssertionError(f"on the way to {request}, {step.describe()}")
        before = _settled_state(rehearsal)
        step = rehearsal.call(request)
        now = _settled_state(rehearsal)
    names = model.facts.names
    return Trial(step, frozenset(names(before)), frozenset(names(now)), _surprises(model, step, before, now), robot)


def check_effects(mission: Mission | str | Path, call: CallSpec, **options: Any) -> Trial:
    """Run one call as `run_skill` does, and assert that it succeeds and changes just the facts that it declares."""
    __tracebackhide__ = True
    trial = run_skill(mission, call, **options)
    step = trial.step
    if trial.robot is None:
        raise InputError("this backend runs no skill's body, so there are no real effects to check")
    if step.outcome != "succeeded":
        start = ", ".join(sorted(trial.before)) or "none"
        raise AssertionError(f"{step.describe()}\n  the facts before it: {start}")
    if trial.surprises:
        assert step.action is not None
        raise AssertionError(
            "\n  ".join([f"{step} does not do what it declares ({step.action.skill.where}):", *trial.surprises])
        )
    return trial


def _world_of(mission: Mission, facts: Sequence[str] | None) -> Mission:
    file = mission.file.without("tree", "faults").replaced(["goal"], Entry(True, _TEST))
    if facts is not None:
        plain = [fact for fact in facts if not fact.startswith("known(")]
        file = file.replaced(["world", "facts"], Entry.of(plain, _TEST))
    return Mission(mission.path, file, mission.registry, mission.settings, mission.suite)


def _mention_every_predicate(model: Model) -> None:
    """Only facts that something mentions are sensed, and a skill may change one that nothing does."""
    for name, predicate in model.vocabulary.predicates.items():
        if predicate.observed:
            for objects in itertools.product(*map(model.vocabulary.members, predicate.parameters.values())):
                model.facts.index(name, objects)


def _settled_state(rehearsal: Rehearsal) -> int:
    context = rehearsal.context
    context.backend.settle()
    context.knowledge.expire()
    facts = context.model.facts
    return true_state(facts, rehearsal.facts, (1 << len(facts.listed)) - 1, context.backend)[0]


def _surprises(model: Model, step: Step, before: int, after: int) -> list[str]:
    if step.action is None:
        return []
    facts, effect = model.facts, step.action.effect
    add, delete = effect.changes(before)
    revealed = facts.unknown(before) & ~(add | delete) | step.action.observes | facts.knowledge_of(facts.hidden)
    wrong = (effect.apply(before) ^ after) & ~revealed
    kinds = {
        "is declared to become true, and is false": add,
        "is declared to become false, and is true": delete & ~add,
        "became true, which is not declared": after & ~(add | delete),
        "became false, which is not declared": before & ~(add | delete),
    }
    return [f"{name} {text}" for text, among in kinds.items() for name in facts.names(wrong & among)]
