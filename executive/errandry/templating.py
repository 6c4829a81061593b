"""Filling in a package's Jinja templates."""

from functools import cache
from typing import Any

import jinja2


@cache
def _environment(package: str) -> jinja2.Environment:
    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)


def render(package: str, template: str, /, **values: Any) -> str:
    """Fill in a file of a package's `templates` folder. Every value is escaped, so users' text stays text."""
    return _environment(package).get_template(template).render(values)
