"""An `achieve` node's goal, `script`, `hand` and `learning`, compiled to the task that its selector is given."""

from collections.abc import Iterator
from dataclasses import replace

from errandry.mission.compiler import Compiler
from errandry.mission.sections import Guidance
from errandry.reading.entry import Entry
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


def compile_task(compiler: Compiler, goal: Entry) -> Task:
    """Compile a goal with the compiler's guidance."""
    guidance = compiler.guidance
    script, hand, selector = guidance["script"], guidance["hand"], guidance["selector"]
    if selector.data is not None:
        compiler.registry.get("selector", selector.data, selector.where)
    return Task(
        model=compiler.model,
        goal=compiler.goal(goal),
        where=goal.where,
        selector=selector.data,
        script=tuple(_steps(compiler, script)),
        hand=tuple(_rules(compiler, hand)),
        planning=guidance["planning"],
        learning=guidance["learning"],
        scope=compiler.condition_scope,
        folder=compiler.files[0].parent,
        mission=compiler.files[0].stem,
    )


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
        else:
            yield ScriptStep(compiler.request(item), item.where)


def _rules(compiler: Compiler, entry: Entry) -> Iterator[HandRule]:
    for rule in entry:
        test = rule["if"] if rule["if"].data is not None else Entry(True, rule.where)
        for inner in compiler.each(rule["for"]):
            compiler.spend(rule)
            yield HandRule(inner.condition(test), inner.request(rule["do"]), rule.where)
