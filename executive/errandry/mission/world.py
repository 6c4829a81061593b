"""A mission's `world` and `faults` sections, compiled to a ground model."""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel

from errandry.declarations import AnySkill, Object
from errandry.errors import InputError, blaming, look_up, unknown
from errandry.logic.actions import Fault
from errandry.logic.model import Model
from errandry.logic.parser import parse_condition, parse_effect
from errandry.logic.statements import read_facts
from errandry.logic.syntax import ALWAYS
from errandry.logic.vocabulary import Vocabulary, canonical
from errandry.mission.sections import FaultSection, WorldSection
from errandry.plugins.registry import Registry
from errandry.reading.entry import Chance, Entry
from errandry.scene import Inventory, Scene
from errandry.text import composed


def read_scene(world: Entry, registry: Registry) -> Scene | None:
    """Check the section, and give its scene with the options set, if it names one."""
    options = world.without(*WorldSection.model_fields)
    name = world.without(*options.parts).parse(WorldSection, "`world`").scene
    if name is None:
        for key, part in options.parts.items():
            raise part.error(unknown("key", key, WorldSection.model_fields))
        return None
    scene: type[Scene] = registry.get("scene", name, world["scene"].where)
    for key, part in options.parts.items():
        if key not in scene.model_fields:
            raise part.error(unknown("key", key, [*WorldSection.model_fields, *scene.model_fields]))
    empty = [key for key, value in options.data.items() if value is None]
    return _anchored(options.without(*empty).parse(scene, f"scene '{name}'"), options)


def _anchored[T](value: T, entry: Entry) -> T:
    """Make each path relative to the file that it is written in. A setting has no line, and its path stays as it is."""
    anchored: Any = value
    if isinstance(value, Path) and entry.where.line:
        anchored = Path(entry.where.file).parent / value
    elif isinstance(value, BaseModel):
        anchored = value.model_copy(
            update={key: _anchored(each, entry[key]) for key, each in value if key in entry.parts}
        )
    elif isinstance(value, dict):
        anchored = {key: _anchored(each, entry[key]) for key, each in value.items()}
    return cast(T, anchored)


def build_model(
    declared: Vocabulary,
    world: Entry,
    inventory: Inventory,
    faults: Entry,
    stand_ins: Mapping[str, Any],
    dropped: Collection[str],
) -> Model:
    """Ground the plugins' skills on the scene's inventory and the section's own objects and facts, less some."""
    vocabulary = replace(declared, objects={})
    sources = [Entry.of(vars(inventory), world["scene"].where), world]
    for source in sources:
        for type_name, names in source["objects"].parts.items():
            if type_name not in vocabulary.types and source is not world:
                raise names.error(f"the scene has objects of the type {type_name}, and no plugin in `uses` declares it")
            with blaming(names.where):
                vocabulary.kind(type_name)
            for name in names:
                with blaming(name.where):
                    vocabulary.add(type_name, name.data)
    facts, _, values = read_facts([fact for source in sources for fact in source["facts"]], vocabulary)
    if dropped:
        kept = {key: each for key, each in vocabulary.objects.items() if each not in dropped}
        vocabulary = replace(vocabulary, objects=kept)
        facts = [fact for fact in facts if not any(term in dropped for term in fact.terms)]
        values = {each: value for each, value in values.items() if not any(term in dropped for term in each.terms)}
    by_skill = {name: _read_faults(name, each, vocabulary) for name, each in faults.parts.items()}
    for name, entry in Entry.of(stand_ins, world.where).without(*by_skill).parts.items():
        with suppress(InputError):  # the mission's plugins have no such skill, or mean another by that name
            by_skill[name] = [fault._replace(stand_in=True) for fault in _read_faults(name, entry, vocabulary)]
    return Model(vocabulary, facts, by_skill, values)


def awaited_objects(orders: Entry, declared: Vocabulary) -> dict[str, Object]:
    """Give the objects that a mission's orders bring, by name. Mistakes are left for each order's own check."""
    lists = ((declared.types.get(kind), names) for each in orders for kind, names in each["objects"].parts.items())
    return {canonical(name): kind(composed(name)) for kind, names in lists if kind for name in names.texts()}


def _read_faults(name: str, entry: Entry, vocabulary: Vocabulary) -> list[Fault]:
    skill = look_up("skill", name, vocabulary.skills, entry.where)
    listed = entry if isinstance(entry.data, list | None) else [entry]
    faults = [_read_fault(skill, each, vocabulary) for each in listed]
    if math.fsum(fault.chance for fault in faults) > 1:
        raise entry.error(f"the chances of the faults of '{name}' add up to more than 1")
    return faults


def _read_fault(skill: AnySkill, entry: Entry, vocabulary: Vocabulary) -> Fault:
    name = skill.name
    if not isinstance(entry.data, dict):
        return Fault(entry.parse(Chance, f"the fault chance of '{name}'"))
    fault = entry.parse(FaultSection, f"the fault of '{name}'")
    with blaming(entry["effects"].where):
        effects = parse_effect(fault.effects, vocabulary, skill.parameters) if fault.effects else ALWAYS
    with blaming(entry["if"].where):
        test = parse_condition(str(fault.test), vocabulary, skill.parameters)
    return Fault(fault.chance, effects, composed(fault.reason), test)
