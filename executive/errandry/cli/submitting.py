"""The command that sends an order to a served run."""

from typing import Annotated, Any

import typer

from errandry.cli.options import Json
from errandry.cli.output import reporting
from errandry.errors import InputError


def submit(
    url: Annotated[str, typer.Argument(metavar="URL", help="The address that run --serve printed, with its token.")],
    goal: Annotated[str | None, typer.Argument(metavar="[GOAL]", help="A condition to bring about.")] = None,
    objects: Annotated[
        list[str] | None, typer.Option("--object", metavar="TYPE=NAME", help="An object that the order brings.")
    ] = None,
    facts: Annotated[list[str] | None, typer.Option("--fact", metavar="FACT", help="A fact that it brings.")] = None,
    priority: Annotated[float | None, typer.Option(help="The higher goes first; 0 by default.")] = None,
    deadline: Annotated[float | None, typer.Option(metavar="SECONDS", help="On the mission's clock.")] = None,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="A name for it; by default its number.")] = None,
    cancel: Annotated[str | None, typer.Option(metavar="ID", help="Cancel that order instead.")] = None,
    as_json: Json = False,
) -> None:
    """Send an order to a run that is served on this machine."""
    from errandry.viewer.client import send_order

    with reporting(as_json) as output:
        if (goal is None) == (cancel is None):
            raise InputError("give a GOAL to submit, or --cancel ID")
        brought: dict[str, list[str]] = {}
        for each in objects or ():
            kind, equals, name = each.partition("=")
            if not equals:
                raise InputError(f"--object takes TYPE=NAME, not '{each}'")
            brought.setdefault(kind.strip(), []).append(name.strip())
        given = {"objects": brought or None, "facts": facts, "priority": priority, "deadline": deadline, "id": id}
        message: dict[str, Any] = {"goal": goal, "cancel": cancel, **given}
        order = send_order(url, {key: value for key, value in message.items() if value is not None})
        output.document({"success": True, **order})
        if cancel is None or order["outcome"] == "open":
            output.line(f"order {order['id']} is {'accepted' if cancel is None else 'being cancelled'}")
        else:
            output.line(f"order {order['id']} is already {order['outcome']}")
