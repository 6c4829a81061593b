"""The commands that list what is installed: skills, plugins, missions and schema."""

from pathlib import Path
from typing import Annotated, Any

import typer

from errandry.cli.options import Json, Plugins, open_registry
from errandry.cli.output import reporting
from errandry.declarations import AnySkill
from errandry.errors import InputError
from errandry.mission.schema import mission_schema
from errandry.plugins.registry import Registry
from errandry.reading.yaml_reader import read_file
from errandry.text import plural

_CONDITIONS = ("requires", "during", "effects", "observes")


def _describe(skill: AnySkill, plugin: str) -> dict[str, Any]:
    return {
        "name": skill.name,
        "plugin": plugin,
        "summary": skill.summary,
        "parameters": {name: kind.__name__ for name, kind in skill.parameters.items()},
        "options": {name: option.default for name, option in skill.options.items()},
        **{part: " ".join(getattr(skill, part).split()) for part in _CONDITIONS},
        "needs": sorted(skill.needs),
        "cost": skill.cost,
        "timeout": skill.timeout,
        "interruptible": skill.interruptible,
        "discovers": skill.discovers and skill.discovers.__name__,
    }


def skills(
    only: Annotated[str | None, typer.Argument(metavar="[PLUGIN]", help="List only this plugin's.")] = None,
    plugin: Plugins = None,
    as_json: Json = False,
) -> None:
    """List the skills, with their conditions and effects."""
    with reporting(as_json) as output:
        registry = open_registry(plugin)
        sources = registry.plugins if only is None else [registry.get("plugin", only)]
        found = [_describe(skill, each.name) for each in sources for skill in each.offers.get("skill", {}).values()]
        output.document({"skills": found})
        for skill in found:
            objects = [f"{name}: {kind}" for name, kind in skill["parameters"].items()]
            options = [f"{name}={default!r}" for name, default in skill["options"].items()]
            cost = skill["cost"] if isinstance(skill["cost"], str) else f"{skill['cost']:g}"
            output.line(f"{skill['name']}({', '.join(objects + options)})  [{skill['plugin']}, {cost} s]")
            if skill["summary"]:
                output.line(f"  {skill['summary']}")
            parts = {**{part: skill[part] for part in _CONDITIONS}, "needs": ", ".join(skill["needs"])}
            parts["discovers"] = skill["discovers"]
            parts["timeout"] = skill["timeout"] and f"{skill['timeout']:g} s"
            parts["interruptible"] = not skill["interruptible"] and "no"
            output.table([(f"  {part}", text) for part, text in parts.items() if text])
            output.line()


def plugins(plugin: Plugins = None, as_json: Json = False) -> None:
    """List the plugins and what each offers."""
    with reporting(as_json) as output:
        registry = Registry(plugin or ())
        found = []
        for each in registry.plugins:
            offers = {plural(kind): list(things) for kind, things in each.offers.items() if things}
            found.append({"name": each.name, "origin": each.origin, "error": each.error, **offers})
            output.line(f"{each.name}  ({each.origin})" + ("  BROKEN" if each.error else ""))
            output.table([(f"  {kind}", ", ".join(names)) for kind, names in offers.items()])
        for problem in registry.problems:
            output.line(f"problem: {problem}")
        output.document({"plugins": found, "problems": registry.problems})


def missions(plugin: Plugins = None, as_json: Json = False) -> None:
    """List the missions that can be run by name."""
    with reporting(as_json) as output:
        found = []
        for each in open_registry(plugin).plugins:
            for name, path in each.offers.get("mission", {}).items():
                try:
                    description = str(read_file(Path(path))["description"].data or "").strip()
                except InputError as error:
                    description = f"unreadable: {error}"
                found.append({"name": name, "description": description, "path": str(path)})
        output.document({"missions": found})
        output.table([(each["name"], each["description"]) for each in found])


def schema(plugin: Plugins = None, as_json: Json = True) -> None:
    """Print the JSON Schema of mission files, for an editor."""
    with reporting(as_json=True) as output:
        output.document(mission_schema(open_registry(plugin)))


COMMANDS = (skills, plugins, missions, schema)
