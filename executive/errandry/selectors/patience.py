"""When to give up on a call that keeps going wrong."""

import math
from collections import Counter
from collections.abc import Hashable

from errandry.runtime.results import Step


class Patience[Key: Hashable]:
    """A count of each call's setbacks. Injected faults are known to be chance, so they have a higher limit.

    Args:
        max_failures: The limit on refusals and failures that were not injected.
        max_setbacks: The limit on all of them.
    """

    def __init__(self, max_failures: int, max_setbacks: float = math.inf) -> None:
        self.setbacks: Counter[Key] = Counter()
        self._failures: Counter[Key] = Counter()
        self._max_failures = max_failures
        self._max_setbacks = max_setbacks

    def note(self, call: Key, step: Step) -> None:
        """Count a step that failed or was refused."""
        self.setbacks[call] += 1
        self._failures[call] += "fault" not in step.codes

    def forgive(self, *calls: Key) -> None:
        """Start the counts of these calls anew, or of all if none is named."""
        for call in calls or list(self.setbacks):
            del self.setbacks[call], self._failures[call]

    def is_spent(self, call: Key) -> bool:
        """Tell whether to give up on a call."""
        return self._failures[call] >= self._max_failures or self.setbacks[call] >= self._max_setbacks
