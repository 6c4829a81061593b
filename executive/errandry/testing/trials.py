"""Running one skill, and comparing what it did with what it declares."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from errandry.errors import InputError, Where
from errandry.logic.actions import Action, Request
from errandry.logic.formulas import union
from errandry.logic.model import Model
from errandry.logic.rebuilding import Translation
from errandry.logic.syntax import Function
from errandry.mission.compiler import Compiler
from errandry.mission.loader import Mission, load
from errandry.reading.entry import Entry
from errandry.runtime.referee import true_state
from errandry.runtime.rehearsal import Rehearsal
from errandry.runtime.results import Step

type CallSpec = str | Mapping[str, Mapping[str, Any]]
"""As in a mission file: "water", or {"water": {"plant": "fern"}}."""

_TEST = Where("the test")


@dataclass(frozen=True)
class Trial:
    """One call, and the facts around it. In a scene they are the true world's, once the robot is at rest.

    Attributes:
        values_before: The quantities that change or are sensed, as `values_after` has them after it.
        predicted: What the declaration says that those would be.
        surprises: Each way in which the facts differ from what the declaration says.
        robot: None on a backend that has none.
    """

    step: Step
    before: frozenset[str]
    after: frozenset[str]
    surprises: Sequence[str]
    robot: Any
    values_before: Mapping[str, float]
    values_after: Mapping[str, float]
    predicted: Mapping[str, float]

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
    objects: Mapping[str, Sequence[str]] | None = None,
    prepare: Callable[[Any], object] | None = None,
    after: Sequence[CallSpec] = (),
    backend: str | None = None,
    seed: int = 0,
) -> Trial:
    """Run one call in a mission's world, without its tree, its faults and its orders.

    Args:
        facts: What is true at the start, in place of the mission's first facts. Predicates still come from the robot.
        objects: More names by type, such as an order or a discovery would bring.
        prepare: Is given the robot first, to put it in a state.
        after: Calls to make before it, which must succeed.
    """
    __tracebackhide__ = True
    world = _world_of(mission if isinstance(mission, Mission) else load(mission), facts, objects or {})
    with closing(Rehearsal(world, backend=backend, seed=seed)) as rehearsal:
        context, model = rehearsal.context, rehearsal.context.model
        robot = context.backend.robot

        def compiled(spec: CallSpec) -> Request:
            _mention_everything_sensed(context.model)
            compiler = Compiler(context.model, world.registry, Entry({}, _TEST), (world.path,))
            return context.compiled(lambda *_: compiler.request(Entry.of(spec, _TEST)))

        given = union(model.condition(fact).support for fact in facts or ()) & ~model.facts.numbers
        given &= ~model.facts.unknown(given)
        context.knowledge.absorb()
        if facts is not None:
            context.knowledge.start_from(given | model.facts.first_values)
        if prepare is not None:
            if robot is None:
                raise InputError("`prepare` needs a robot, and this backend has none; give `facts` instead")
            prepare(robot)
        if unseen := model.facts.names(given & ~rehearsal.facts):
            raise AssertionError(
                f"the robot does not observe {', '.join(unseen)}, and `facts` cannot overrule a predicate;"
                " bring it about with `prepare` or `after`, or use backend='model'"
            )
        for each in after:
            if (step := rehearsal.call(compiled(each))).outcome != "succeeded":
                raise AssertionError(f"on the way to {compiled(call)}, {step.describe()}")
        request = compiled(call)
        before, table = _settled_state(rehearsal), context.model.facts
        step = rehearsal.call(request)
        now, model = _settled_state(rehearsal), context.model
    before, action = Translation(table, model, frozenset())(before), step.action and model.regrounded(step.action)
    names, values = model.facts.names, model.facts.values
    levels = values(before), values(now), values(action.effect.apply(before) if action else before)
    surprises = [*_surprises(model, action, before, now), *_wrong_ways(*levels)] if action else []
    return Trial(step, frozenset(names(before)), frozenset(names(now)), surprises, robot, *levels)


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


def _world_of(mission: Mission, facts: Sequence[str] | None, objects: Mapping[str, Sequence[str]]) -> Mission:
    file = mission.file.without("tree", "faults", "orders", "hand", "script").replaced(["goal"], Entry(True, _TEST))
    for kind, names in objects.items():
        own = file["world"]["objects"][kind].data or []
        file = file.replaced(["world", "objects", kind], Entry.of([*own, *names], _TEST))
    if facts is not None:
        plain = [fact for fact in facts if not fact.startswith("known(")]
        file = file.replaced(["world", "facts"], Entry.of(plain, _TEST))
    return Mission(mission.path, file, mission.registry, mission.settings, mission.suite)


def _mention_everything_sensed(model: Model) -> None:
    """Only what something mentions is sensed, and a skill may change a fact that nothing does."""
    vocabulary = model.vocabulary
    for name, declared in (*vocabulary.predicates.items(), *vocabulary.quantities.items()):
        ranges = map(vocabulary.members, declared.parameters.values())
        for objects in itertools.product(*ranges) if declared.takes_robot else ():
            if name in vocabulary.predicates:
                model.facts.index(name, objects)
            else:
                model.grounder.number(Function(name, objects), {})


def _settled_state(rehearsal: Rehearsal) -> int:
    context = rehearsal.context
    context.backend.settle()
    context.knowledge.expire()
    facts = context.model.facts
    return true_state(facts, rehearsal.facts, (1 << len(facts.listed)) - 1, context.backend)[0]


def _wrong_ways(before: Mapping[str, float], after: Mapping[str, float], predicted: Mapping[str, float]) -> list[str]:
    """A prediction need not be met, but a quantity must not move against it."""
    moves = ((name, old, after.get(name, old), predicted.get(name, old)) for name, old in before.items())
    return [
        f"{name} is declared to go from {old:g} to {hoped:g}, and went to {new:g}"
        for name, old, new, hoped in moves
        if (new - old) * (hoped - old) < 0
    ]


def _surprises(model: Model, action: Action, before: int, after: int) -> list[str]:
    facts, effect = model.facts, action.effect
    add, delete = effect.changes(before)
    revealed = facts.unknown(before) & ~(add | delete) | action.observes | facts.knowledge_of(facts.hidden)
    wrong = (effect.apply(before) ^ after) & ~revealed
    kinds = {
        "is declared to become true, and is false": add,
        "is declared to become false, and is true": delete & ~add,
        "became true, which is not declared": after & ~(add | delete),
        "became false, which is not declared": before & ~(add | delete),
    }
    return [f"{name} {text}" for text, among in kinds.items() for name in facts.names(wrong & among)]
