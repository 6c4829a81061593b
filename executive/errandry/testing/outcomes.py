"""What a test may make of a call, besides a failure."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Returns:
    """A success with this value, for which the skill's body does not run."""

    value: Any
