"""The built-in kinds of node: what a mission file may write, and the py_trees node that each becomes."""

import json
import os
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from py_trees import behaviours, composites, decorators
from py_trees.behaviour import Behaviour
from pydantic import Field

from errandry.errors import InputError
from errandry.logic.vocabulary import canonical
from errandry.mission.calls import reference_in
from errandry.mission.changing import CHANGING_KINDS
from errandry.mission.compiler import Blueprint, Compiler, NodeKind
from errandry.mission.guidance import compile_task, inheriting, late_task
from errandry.mission.saved_numbers import with_saved_number
from errandry.mission.sections import ConditionText, Guidance, NodeText, Part
from errandry.reading.entry import Entry, Section
from errandry.reading.yaml_reader import MAX_VALUES, read_file
from errandry.robot import MIN_TIMEOUT
from errandry.runtime.context import Context
from errandry.tree.achieve import Achieve
from errandry.tree.control import Guard, Invert, Recover, Timeout, Together
from errandry.tree.leaves import Check, Priority, WaitUntil
from errandry.tree.loops import Pipeline, Rate, RoundRobin

MAX_INCLUDE_DEPTH = 20
MAX_INCLUDED_FILES = 500

_Children = Annotated[list[NodeText], Field(min_length=1)]


class AchieveNode(Guidance):
    """The selector runs skills until the goal holds."""

    goal: ConditionText


class GuardNode(Section):
    """Halt the child and fail when the condition stops holding."""

    test: ConditionText = Field(alias="while")
    do: NodeText


class RetryNode(Section):
    """Try until the child succeeds."""

    times: int = Field(ge=1, description="Attempts in all.")
    do: NodeText


class RepeatNode(Section):
    """Run the child several times, and fail as soon as it does."""

    times: int = Field(ge=0)
    do: NodeText


class TimeoutNode(Section):
    """Halt the child and fail when it has run this long on the backend's clock."""

    seconds: float = Field(ge=MIN_TIMEOUT)
    do: NodeText


class RateNode(Section):
    """Start the child at most this often, and wait in between."""

    hz: float = Field(gt=0, le=1 / MIN_TIMEOUT)
    do: NodeText


class RecoverNode(Section):
    """When the child fails for one of these reasons, run that handler and try again."""

    do: NodeText
    on: dict[str, NodeText] = Field(min_length=1, description="Handlers by reason. `any` takes the rest.")
    times: int = Field(5, ge=1, description="Attempts in all.")


class IncludeNode(Section):
    """The tree of another file."""

    file: str = Field(description="Relative to this file.")
    arguments: dict[str, Any] = Field({}, alias="with", description="Objects and values, by the names it uses.")


def compile_root(compiler: Compiler, file: Entry) -> Blueprint:
    """Compile a file's `tree` or, if it has none, `take_orders` for its orders or `achieve` of its goal."""
    if file["tree"].data is not None:
        return compiler.node(file["tree"])
    if file["orders"].data and len(compiler.files) == 1:
        return compiler.node(Entry("take_orders", file["orders"].where))
    if file["goal"].data is None:
        raise file.error("the file needs a `tree` or a `goal`")
    return compiler.node(Entry.mapping({"achieve": file["goal"]}, file["goal"].where))


def _composite(make: Callable[[Context, list[Behaviour]], Behaviour]) -> NodeKind:
    def compile_children(compiler: Compiler, entry: Entry, _: Any) -> Blueprint:
        children = [compiler.node(child) for child in entry]
        return lambda context: make(context, [child(context) for child in children])

    return NodeKind(_Children, compile_children)


def _test(leaf: type[Check | WaitUntil]) -> NodeKind:
    def compile_test(compiler: Compiler, entry: Entry, _: Any) -> Blueprint:
        condition = compiler.late(lambda inner: inner.condition(entry))
        return lambda context: leaf(context, condition, entry.where)

    return NodeKind(ConditionText, compile_test)


def _achieve(compiler: Compiler, entry: Entry, node: AchieveNode) -> Blueprint:
    task = late_task(inheriting(compiler, entry), lambda inner: compile_task(inner, entry["goal"]))
    return lambda context: Achieve(context, task, node.selector)


def _guard(compiler: Compiler, entry: Entry, _: GuardNode) -> Blueprint:
    condition, child = compiler.late(lambda inner: inner.condition(entry["while"])), compiler.node(entry["do"])
    return lambda context: Guard(context, condition, child(context), entry.where)


def _retry(compiler: Compiler, entry: Entry, node: RetryNode) -> Blueprint:
    child = compiler.node(entry["do"])
    return lambda context: decorators.Retry(f"retry {node.times} times", child(context), node.times)


def _repeat(compiler: Compiler, entry: Entry, node: RepeatNode) -> Blueprint:
    child, name = compiler.node(entry["do"]), f"repeat {node.times} times"
    if node.times == 0:  # py_trees would repeat for ever
        return lambda _: behaviours.Success(name)
    return lambda context: decorators.Repeat(name, child(context), node.times)


def _timeout(compiler: Compiler, entry: Entry, node: TimeoutNode) -> Blueprint:
    child = compiler.node(entry["do"])
    return lambda context: Timeout(context, node.seconds, child(context), entry.where)


def _forever(compiler: Compiler, entry: Entry, _: Any) -> Blueprint:
    child = compiler.node(entry)
    return lambda context: decorators.Repeat("forever", child(context), -1)


def _invert(compiler: Compiler, entry: Entry, _: Any) -> Blueprint:
    child = compiler.node(entry)
    return lambda context: Invert(context, child(context), entry.where)


def _rate(compiler: Compiler, entry: Entry, node: RateNode) -> Blueprint:
    child = compiler.node(entry["do"])
    return lambda context: Rate(context, node.hz, child(context))


def _recover(compiler: Compiler, entry: Entry, node: RecoverNode) -> Blueprint:
    child = compiler.node(entry["do"])
    handlers = {reason: compiler.node(handler) for reason, handler in entry["on"].parts.items()}
    return lambda context: Recover(
        context, child(context), {reason: handler(context) for reason, handler in handlers.items()}, node.times
    )


def _include(compiler: Compiler, entry: Entry, node: IncludeNode) -> Blueprint:
    path = compiler.files[-1].parent / node.file
    if path not in compiler.included:
        compiler.included[path] = _read_part(path, entry)
    file = compiler.included[path]
    values_included = sum(each.size for each in compiler.included.values())
    if len(compiler.included) > MAX_INCLUDED_FILES or values_included > MAX_VALUES:
        raise entry.error(f"a mission may include {MAX_INCLUDED_FILES} files, with {MAX_VALUES:,} values in all")
    if any(map(path.samefile, compiler.files)):
        raise entry.error("include cycle: " + " -> ".join(each.name for each in (*compiler.files, path)))
    if len(compiler.files) > MAX_INCLUDE_DEPTH:
        raise entry.error(f"includes go more than {MAX_INCLUDE_DEPTH} deep")
    compiler.values.spend(file.size, entry.where)
    _refuse_unused(entry["with"], file)
    scope = {}
    for name, value in node.arguments.items():
        if reference := reference_in(entry["with"][name], {**compiler.saved, **compiler.scope}):
            value = reference
        elif isinstance(value, str):
            value = compiler.scope.get(canonical(value), compiler.model.vocabulary.find(value) or value)
        scope[canonical(name)] = value
    inner = replace(inheriting(compiler, file), files=(*compiler.files, path), scope=scope)
    child = compile_root(inner, file)
    return lambda context: decorators.PassThrough(f"include {node.file}", child(context))


def _read_part(path: Path, entry: Entry) -> Entry:
    if os.path.lexists(path) and not path.is_file():  # a pipe could block for ever
        raise entry.error(f"cannot include {path}: it is not a plain file")
    try:
        file = read_file(path)
    except InputError as error:
        raise (error if error.where and error.where.line else entry.error(f"cannot include {error}")) from None
    file.parse(Part, "an included file")
    return file


def _refuse_unused(arguments: Entry, file: Entry) -> None:
    """An argument that the file never mentions is misspelt."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", canonical(text)))

    mentioned = words(re.sub(r"\\.", " ", json.dumps(file.data, ensure_ascii=False))) if arguments.parts else set()
    for name, value in arguments.parts.items():
        if not words(name) <= mentioned:
            raise value.error(f"{file.where.file} does not use the argument '{name}'")


NODE_KINDS = {
    "check": _test(Check),
    "achieve": NodeKind(AchieveNode, _achieve, main_key="goal"),
    "sequence": _composite(lambda _, children: composites.Sequence("sequence", True, children)),
    "fallback": _composite(lambda _, children: composites.Selector("fallback", True, children)),
    "priority": _composite(Priority),
    "parallel": _composite(lambda context, children: Together(context, children, race=False)),
    "race": _composite(lambda context, children: Together(context, children, race=True)),
    "guard": NodeKind(GuardNode, _guard),
    "retry": with_saved_number(NodeKind(RetryNode, _retry), "times", "num_failures"),
    "repeat": with_saved_number(NodeKind(RepeatNode, _repeat), "times", "num_success"),
    "timeout": with_saved_number(NodeKind(TimeoutNode, _timeout), "seconds", "seconds"),
    "recover": with_saved_number(NodeKind(RecoverNode, _recover), "times", "times"),
    "include": NodeKind(IncludeNode, _include, main_key="file"),
    "forever": NodeKind(NodeText, _forever, yields=True),
    "invert": NodeKind(NodeText, _invert, yields=True),
    "rate": with_saved_number(NodeKind(RateNode, _rate, yields=True), "hz", "hz"),
    "wait_until": replace(_test(WaitUntil), yields=True),
    "round_robin": replace(_composite(lambda _, children: RoundRobin(children)), yields=True),
    "pipeline": replace(_composite(Pipeline), yields=True),
    **CHANGING_KINDS,
}
