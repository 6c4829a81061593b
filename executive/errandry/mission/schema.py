"""The JSON Schema of mission files, for editors."""

import json
import re
from typing import Any

from pydantic import PydanticUserError, TypeAdapter

from errandry.declarations import AnySkill
from errandry.mission.calls import option_type
from errandry.mission.compiler import NodeKind
from errandry.mission.sections import FaultSection, MissionFile, WorldSection
from errandry.orders.order import Cancellation, OrderText
from errandry.plugins.registry import Registry
from errandry.reading.entry import Chance

Schema = dict[str, Any]


def mission_schema(registry: Registry) -> Schema:
    """Describe a mission file, with the nodes, skills and scenes of these plugins."""
    definitions: Schema = {}

    def describe(shape: Any, prefix: str = "") -> Schema:
        """The prefix keeps apart the classes of one name that two scenes may have."""
        schema = TypeAdapter(shape).json_schema(ref_template=f"#/$defs/{prefix}{{model}}")
        definitions.update({prefix + name: each for name, each in schema.pop("$defs", {}).items()})
        return schema

    nodes = []
    for name in registry.names("node"):
        kind: NodeKind = registry.get("node", name)
        value = describe(kind.shape)
        if kind.saved_number:
            value["properties"][kind.saved_number] = _or_saved(value["properties"][kind.saved_number])
        nodes.append(_keyed(name, {"anyOf": [value, {"type": "null"}]} if kind.is_optional else value))
        if kind.main_key:
            beside = {key: each for key, each in value["properties"].items() if key != kind.main_key}
            nodes.append(_keyed(name, value["properties"][kind.main_key], beside))
    skills = [skill for plugin in registry.plugins for skill in plugin.offers.get("skill", {}).values()]
    calls = [_keyed(skill.name, _arguments(skill)) for skill in skills]
    # The skills of plugins that are not loaded here must stay valid.
    other = {"not": {"enum": [*registry.names("node"), *(skill.name for skill in skills)]}}
    stranger = {"type": "object", "minProperties": 1, "maxProperties": 1, "propertyNames": other}
    named = {"type": "string", "examples": sorted({skill.name for skill in skills})}
    definitions["Call"] = {"anyOf": [named, *calls, stranger]}
    save = {"save": {"type": "string", "description": "A name for what the skill returns."}}
    no_node = {"not": {"enum": registry.names("node")}}
    saving = {**stranger, "minProperties": 2, "maxProperties": 2, "propertyNames": no_node}
    saving |= {"properties": save, "required": ["save"]}
    definitions["Node"] = {"anyOf": [{"$ref": "#/$defs/Call"}, *nodes, saving]}
    loop = {"type": "object", "required": ["do"]}
    definitions["Step"] = {"anyOf": [{"$ref": "#/$defs/Call"}, _keyed("for_each", loop)]}
    definitions["Faults"] = describe(dict[str, Chance | FaultSection | list[FaultSection]])
    definitions["Orders"] = describe(list[OrderText | Cancellation])
    world = describe(WorldSection)
    world["allOf"] = []
    for name in registry.names("scene"):
        options = describe(registry.get("scene", name), f"{name}.")
        options["properties"] = {**dict.fromkeys(WorldSection.model_fields, True), **options.get("properties", {})}
        world["allOf"].append(
            {"if": {"properties": {"scene": {"const": name}}, "required": ["scene"]}, "then": options}
        )
    definitions["World"] = world
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **describe(MissionFile), "$defs": definitions}
    # pydantic refuses a $ref to a definition that it did not make, so the sections mark them in another way.
    linked: Schema = json.loads(re.sub(r'"x-refers-to": "', '"$ref": "#/$defs/', json.dumps(schema)))
    return linked


def _keyed(name: str, value: Schema, beside: Schema | None = None) -> Schema:
    properties = {name: value, **(beside or {})}
    return {"type": "object", "properties": properties, "required": [name], "additionalProperties": False}


def _or_saved(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "string", "pattern": "^[^0-9 ][^ ]*$", "description": "A saved value."}]}


def _arguments(skill: AnySkill) -> Schema:
    """Other arguments are let pass, since a plugin that is not loaded here may have a skill of the same name."""
    properties = {name: {"type": "string", "description": kind.__name__} for name, kind in skill.parameters.items()}
    for name, option in skill.options.items():
        try:
            schema = TypeAdapter(option_type(option)).json_schema()
        except PydanticUserError:
            continue
        properties[name] = {} if "$defs" in schema else _or_saved(schema)
    return {"type": ["object", "null"], "description": skill.summary, "properties": properties}
