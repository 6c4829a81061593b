"""HTML pages from the package's templates."""

from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("errandry"), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
)


def render(template: str, **values: Any) -> str:
    """Fill a template in. Every value is escaped, so users' text stays text."""
    return _TEMPLATES.get_template(template).render(values)
