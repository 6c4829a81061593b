"""A limit on the work that one input may cause, since a short file can expand without end."""

from dataclasses import dataclass

from errandry.errors import InputError, Where

MAX_GROUND_PARTS = 4_000_000
"""Facts, operators and numbers, in all the ground conditions and effects of one world."""


@dataclass
class Quota:
    """A running count with a limit. `cause` is the message for going past it, with {} in the limit's place."""

    limit: int = MAX_GROUND_PARTS
    cause: str = "the conditions and effects have more than {} parts in all, once they are ground for every object"
    spent: int = 0

    def spend(self, amount: int, where: Where | None = None) -> None:
        """Raise `InputError` if this is too much."""
        self.spent += amount
        if self.spent > self.limit:
            raise InputError(self.cause.format(f"{self.limit:,}"), where)
