"""Filling in a package's Jinja templates."""

from typing import Any

import jinja2


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill in a file of a package's `templates` folder. Every value is escaped, so users' text stays text."""
    loader = jinja2.PackageLoader(package)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template(template).render(values)
