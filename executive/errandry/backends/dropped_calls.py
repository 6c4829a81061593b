"""Reading a skill's source for a call that does nothing, such as a generator's without `yield from`.

Python leaves no trace of such a call at run time.
"""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterator
from functools import cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from errandry.declarations import Declared, Failed
from errandry.errors import Where
from errandry.offloading import off_tick
from errandry.robot import Robot, wait_until

_Finding = tuple[str, Where]
_FINDINGS: WeakKeyDictionary[type[Robot], dict[Callable[..., Any], _Finding | None]] = WeakKeyDictionary()


def find_dropped_call(skill: Callable[..., Any], robot: Robot) -> _Finding | None:
    """Describe and place the first such call in a skill, or in the generators that it calls."""
    known = _FINDINGS.setdefault(type(robot), {})
    if skill not in known:
        known[skill] = next(_search(skill, [robot], set()), None)
    return known[skill]


def _search(function: Any, arguments: list[Any], seen: set[CodeType]) -> Iterator[_Finding]:
    """Search a function whose first parameters have these values, where they are known."""
    function = inspect.unwrap(function)
    if not isinstance(function, FunctionType) or (code := function.__code__) in seen:
        return
    seen.add(code)
    if (definition := _definitions(code.co_filename).get((code.co_firstlineno, code.co_name))) is None:
        return
    outline = _outline(definition)
    local = (*code.co_varnames, *code.co_cellvars, *code.co_freevars)
    parameters = dict(zip(code.co_varnames[: code.co_argcount], arguments, strict=False))
    names = {**function.__globals__, **dict.fromkeys(local), **parameters, **dict.fromkeys(outline.rebound)}
    inner_generators = {
        each.co_name for each in code.co_consts if isinstance(each, CodeType) and each.co_flags & inspect.CO_GENERATOR
    }
    for call in outline.statements:
        is_inner = isinstance(call.func, ast.Name) and call.func.id in inner_generators
        if keywords := "yield from" if is_inner else _missing_keywords(_resolve(call.func, names)):
            cause = f"{ast.unparse(call.func)}(...) does nothing without `{keywords}`"
            yield cause, Where(code.co_filename, call.lineno)
    for call in outline.calls:
        if inspect.isgeneratorfunction(callee := _resolve(call.func, names)):
            given = [_resolve(each, names) for each in call.args]
            yield from _search(getattr(callee, "__func__", callee), [*_receiver(callee), *given], seen)


class _Outline(NamedTuple):
    """A function's calls, those of them that are whole statements, and the names that it binds."""

    calls: list[ast.Call]
    statements: list[ast.Call]
    rebound: list[str]


@cache
def _outline(definition: ast.FunctionDef) -> _Outline:
    outline = _Outline([], [], [])
    for node in (node for statement in definition.body for node in ast.walk(statement)):
        match node:
            case ast.Call():
                outline.calls.append(node)
            case ast.Expr(ast.Call() as call):
                outline.statements.append(call)
            case ast.Name(name, ast.Store()) | ast.arg(name):
                outline.rebound.append(name)
    return outline


def _missing_keywords(callee: Any) -> str | None:
    if inspect.isgeneratorfunction(callee) or _is_stock_wait(callee):
        return "yield from"
    if inspect.iscoroutinefunction(callee):
        return "yield from errandry.off_tick"
    return "raise" if isinstance(callee, type) and issubclass(callee, Failed) else None


def _is_stock_wait(callee: Any) -> bool:
    return callee is off_tick or callee is wait_until or getattr(callee, "__func__", None) is Robot.wait


def _receiver(callee: Any) -> list[Any]:
    return [callee.__self__] if inspect.ismethod(callee) else []


def _resolve(expression: ast.expr, names: dict[str, Any]) -> Any:
    """Give what a dotted name stands for, or None. No property runs."""
    found = None
    if isinstance(expression, ast.Name):
        found = names.get(expression.id)
    elif isinstance(expression, ast.Attribute) and (owner := _resolve(expression.value, names)) is not None:
        found = inspect.getattr_static(owner, expression.attr, None)
        if isinstance(found, FunctionType) and found is inspect.getattr_static(type(owner), expression.attr, None):
            found = found.__get__(owner)
    if isinstance(found, Declared):
        return found.function
    return found if inspect.isroutine(found) or not hasattr(type(found), "__get__") else None


@cache
def _definitions(filename: str) -> dict[tuple[int, str], ast.FunctionDef]:
    """Index a file's functions by their first line, decorators included, and their name."""
    try:
        tree = ast.parse("".join(linecache.getlines(filename)))
    except SyntaxError:  # it has been edited since it was imported
        return {}
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return {((each.decorator_list[0] if each.decorator_list else each).lineno, each.name): each for each in functions}
