"""Changing the objects of a run's world."""

import reprlib
from collections.abc import Iterable, Iterator, KeysView, Set, ValuesView
from typing import Any

from errandry.backends.bodies import Mistake
from errandry.declarations import AnySkill, Failed, Object
from errandry.errors import InputError
from errandry.logic.formulas import union
from errandry.logic.rebuilding import Change, Translation, rebuild
from errandry.logic.syntax import Atom
from errandry.logic.vocabulary import Vocabulary, canonical
from errandry.runtime.call import Call
from errandry.runtime.context import Context
from errandry.text import composed


def objects_in_use(context: Context) -> set[str]:
    """Name the objects of the running calls, and those that are saved values."""
    saved = {value for value in context.values.values() if isinstance(value, str)}
    return saved.union(*(call.action.objects for call in context.running))


def change_world(context: Context, change: Change) -> None:
    """Go on with a model of other objects or facts. If that raises `InputError`, nothing has changed."""
    old, known = context.model, context.knowledge.statements()
    hoped = old.facts.among(context.knowledge.state | union(call.may_add for call in context.running))
    context.model = rebuild(old, known, [Atom(*fact[:2]) for fact in hoped if not fact.knowledge], change)
    context.revision, context.world = context.revision + 1, context.world + 1
    translation = Translation(old.facts, context.model, frozenset(change.removed))
    context.knowledge.follow(translation, change.told)
    context.channel.follow(translation)
    for call in context.running:
        call.follow(translation)
    context.knowledge.absorb()
    for observer in context.observers:
        observer.on_world(translation)
    context.release_steps()


def take_value(context: Context, is_saved: bool, call: Call, value: Any) -> None:
    """Give a step what its skill returned, and the world what that discovered."""
    skill = call.action.skill
    value = list(value) if skill.discovers and isinstance(value, Iterator | KeysView | ValuesView) else value
    call.step.value = value = context.channel.remember(value) if is_saved or skill.discovers else value
    if skill.discovers and (found := _discovered(skill, value, context.model.vocabulary)):
        try:
            change_world(context, Change(found))
        except InputError as error:
            raise Failed("discovery", error.cause) from None
        call.cover_new_objects()


def _discovered(skill: AnySkill, value: Any, vocabulary: Vocabulary) -> list[Object]:
    """Give the new objects among the names that a skill returned, or raise `Mistake`."""
    kind = skill.discovers
    assert kind is not None
    is_one = isinstance(value, str) or not isinstance(value, Iterable | None)
    names = [value] if is_one else [] if value is None else value
    found = {}
    for name in sorted(names, key=str) if isinstance(names, Set) else names:  # a set's order differs between runs
        if not (isinstance(name, str) and name):
            cause = f"it discovers {kind.__name__}, so it must return names, and gave {reprlib.repr(name)}"
            raise Mistake(cause, skill.where)
        if (twin := vocabulary.find(name)) is None:
            found[canonical(name)] = kind(composed(name))
        elif not isinstance(twin, kind):
            raise Mistake(f"it discovered the {kind.__name__} '{name}', which is a {type(twin).__name__}", skill.where)
    return list(found.values())
