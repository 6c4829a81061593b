"""Rewrite the files that are made from the code: the CLI reference and the missions' JSON Schema."""

import json
from collections.abc import Iterator
from pathlib import Path

import typer

from errandry.cli.app import build_app
from errandry.mission.schema import mission_schema
from errandry.plugins.registry import Registry

ROOT = Path(__file__).parent.parent
HEADER = """# Command line reference

[Commands](commands.md) has the overview and exit statuses. `python docs/generate.py` writes this page from the code.
"""


def sections(command, name: str, parent=None) -> Iterator[str]:
    """Give the help of a command, and of those under it."""
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=110)
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for each, inner in getattr(command, "commands", {}).items():
        yield from sections(inner, each, context)


def generated() -> dict[Path, str]:
    """Give each file's text."""
    return {
        ROOT / "docs/cli.md": "\n".join([HEADER, *sections(typer.main.get_command(build_app()), "errandry")]),
        ROOT / "missions/mission.schema.json": json.dumps(mission_schema(Registry()), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
