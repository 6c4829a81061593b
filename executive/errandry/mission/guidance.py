"""An `achieve` node's goal, `script`, `hand` and `learning`, compiled to the task that its selector is given."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from errandry.errors import Where
from errandry.logic.conditions import Goal
from errandry.logic.facts import Facts
from errandry.logic.formulas import FALSE, All
from errandry.logic.parser import Scope, Wanted
from errandry.logic.references import PENDING, Reference
from errandry.logic.syntax import Atom
from errandry.mission.compiler import Compiler
from errandry.mission.sections import Guidance
from errandry.reading.entry import Entry
from errandry.runtime.late import Late
from errandry.selectors.base import HandRule, ScriptStep, Task


def inheriting(compiler: Compiler, entry: Entry) -> Compiler:
    """Give a compiler whose guidance is overridden by what a node or an included file sets.

    Shaping that was chosen by a setting, which has no line, holds for every node.
    """
    own = {key: entry[key] for key in Guidance.model_fields if entry[key].data is not None}
    shaping = compiler.guidance["learning"]["shaping"]
    if "learning" in own and shaping.data is not None and shaping.where.line is None:
        own["learning"] = own["learning"].replaced(["shaping"], shaping)
    return replace(compiler, guidance=Entry.mapping({**compiler.guidance.parts, **own}, entry.where))


def late_task(compiler: Compiler, make: Callable[[Compiler], Task]) -> Late[Task]:
    """Compile a node's task, and add it to the mission's."""
    number = len(compiler.tasks)
    late = compiler.late(lambda inner: replace(make(inner), number=number))
    if late.slots or late.first.takes_orders:
        late = late._replace(first=replace(late.first, is_stand_in=True))
    compiler.tasks.append(late.first)
    return late


def compile_task(compiler: Compiler, goal: Entry) -> Task:
    """Compile a goal with the compiler's guidance."""
    return task_with(compiler, compiler.goal(goal), goal.where)


def task_with(compiler: Compiler, goal: Goal, where: Where) -> Task:
    """Give a compiled goal the compiler's guidance."""
    guidance = compiler.guidance
    script, hand, selector = guidance["script"], guidance["hand"], guidance["selector"]
    if selector.data is not None and not compiler.is_again:
        compiler.registry.get("selector", selector.data, selector.where)
    wanted = {} if "wanted" in compiler.scope else {"wanted": _wanted(goal, compiler.model.facts)}
    return Task(
        model=compiler.model,
        goal=goal,
        where=where,
        selector=selector.data,
        script=tuple(_steps(compiler, script)),
        hand=tuple(_rules(compiler, hand, wanted)),
        planning=guidance["planning"],
        learning=guidance["learning"],
        scope={**compiler.condition_scope, **wanted},
        folder=compiler.files[0].parent,
        mission=compiler.files[0].stem,
        written=frozenset(key for key in ("script", "hand") if guidance[key].data and compiler.growing),
    )


def _wanted(goal: Goal, facts: Facts) -> Wanted:
    masks = (goal.formula.true, goal.formula.false) if isinstance(goal.formula, All) else (0, 0)
    true, false = ([Atom(*fact[:2]) for fact in facts.among(mask) if not fact.knowledge] for mask in masks)
    return Wanted(true, false)


def _unbound(compiler: Compiler, variables: Entry) -> list[Compiler]:
    """Give a compiler that only checks, if the variables have no objects yet and may come to."""
    kinds = compiler.kinds_of(variables)
    if compiler.is_again or all(map(compiler.model.vocabulary.members, kinds.values())):
        return []
    names = {name: Reference(name, name, kind, source=lambda _: PENDING) for name, kind in kinds.items()}
    return [compiler.binding(names)] if any(map(compiler.may_grow, kinds.values())) else []


def _steps(compiler: Compiler, entry: Entry) -> Iterator[ScriptStep]:
    if entry.data is None:
        return
    for item in entry if isinstance(entry.data, list) else [entry]:
        compiler.spend(item)
        if isinstance(item.data, dict) and list(item.data) == ["for_each"]:
            loop = item["for_each"]
            if not isinstance(loop.data, dict) or not loop["do"].data or len(loop.data) < 2:
                raise loop.error("write for_each: {VAR: Type, do: [CALL, ...]}")
            for inner in compiler.each(loop.without("do")):
                yield from _steps(inner, loop["do"])
            for inner in _unbound(compiler, loop.without("do")):
                list(_steps(inner, loop["do"]))
        else:
            yield ScriptStep(compiler.request(item), item.where)


def _rules(compiler: Compiler, entry: Entry, wanted: Scope) -> Iterator[HandRule]:
    for rule in entry:
        written = rule["if"] if rule["if"].data is not None else Entry(True, rule.where)
        bindings, unbound = list(compiler.bindings(rule["for"])), _unbound(compiler, rule["for"])
        if bindings or unbound:
            instance = compiler.open_condition(written, {**wanted, **compiler.kinds_of(rule["for"])})
        for binding in bindings:
            compiler.spend(rule)
            test = instance(binding)
            if test.formula is not FALSE or not compiler.is_again:
                yield HandRule(test, compiler.binding(binding).request(rule["do"]), rule.where)
        for inner in unbound:
            inner.request(rule["do"])
