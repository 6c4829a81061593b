"""Groups of commands that several plugins add to."""

import typer


def nav_group(app: typer.Typer) -> typer.Typer:
    """Give the `nav` group, which is made when the first plugin asks for it."""
    for group in app.registered_groups:
        if group.name == "nav" and group.typer_instance is not None:
            return group.typer_instance
    nav = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Map logs, and train and score navigators.")
    app.add_typer(nav, name="nav")
    return nav
