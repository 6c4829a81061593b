"""Looking at a mission without running it. A plugin's check gives the findings defined here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from errandry.errors import Where
from errandry.selectors.base import Task


@dataclass(frozen=True)
class Finding:
    """A warning about a mission that can run. `example` lists the calls that lead to the trouble."""

    kind: str
    message: str
    where: Where
    example: Sequence[str] = ()


type TaskCheck = Callable[[Task], Iterable[Finding]]
"""It raises `InputError` for a mistake that would stop the mission from running."""
