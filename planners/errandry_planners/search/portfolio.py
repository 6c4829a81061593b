"""Three searches that take turns, since they fail on different problems. With fluents there is a fourth.

Turns are measured in work, so the same one wins on any machine.
"""

from functools import cached_property

import numpy as np

from errandry_planners.kernels import greedy, layout, width
from errandry_planners.kernels.layout import EXHAUSTED, FOUND, Landmarks, Relaxation, Scope, State
from errandry_planners.search.arrays import Array
from errandry_planners.search.budget import OutOfMemory
from errandry_planners.search.dominance import undominated
from errandry_planners.search.landmarks import find_landmarks, no_landmarks
from errandry_planners.search.mutexes import find_mutexes
from errandry_planners.search.workspace import Search, Workspace

_TURN = 1_500_000
_FIRST_PAIR_BYTES, _MAX_PAIR_BYTES = 1 << 20, 1 << 26
_FIRST_RUN, _RUN_GROWTH = 1000, 1.3
"""The work before the first restart, in explorations' worth, and how it grows."""
_SALT = 648_391


def find_plan(space: Workspace, scope: Scope, work: float) -> list[int] | None:
    """Search until one finds a plan or proves that there is none, or they have done about this much work.

    Mutexes and landmarks are found only if the first round fails. A search that fills its memory drops out.
    """
    guides, began = _Guides(space, scope), space.runner.work
    searches: dict[_Greedy | _Width | _Novel | _Restarts, int] = {_Restarts(guides): _TURN, _Width(space, scope): _TURN}
    if space.net.fluents:
        searches[_Novel(space, scope)] = 2 * _TURN
    is_first_round = True
    while space.runner.work < began + work:
        for search, turn in list(searches.items()):
            try:
                status = search.run(turn)
            except OutOfMemory:
                del searches[search]
                if all(isinstance(each, _Restarts) for each in searches):
                    raise
                continue
            if status in (FOUND, EXHAUSTED):
                return search.path() if status == FOUND else None
        if is_first_round:
            if guides.goals_clash():
                return None
            searches[_Greedy(space, scope, guides.landmarks, guides.relaxation())] = 2 * _TURN
            is_first_round = False
    return None


def find_cheap_plan(space: Workspace, scope: Scope, work: int, start: State | None = None) -> list[int] | None:
    """Search greedily for so much work, in a scope that weighs actions by their costs."""
    search = _Greedy(space, scope, no_landmarks(), space.relaxation(), start=start)
    return search.path() if search.run(work) == FOUND else None


class _Guides:
    """What greedy searches of one scope share, each part made when it is first needed."""

    def __init__(self, space: Workspace, scope: Scope) -> None:
        self.space, self.scope = space, scope

    @cached_property
    def landmarks(self) -> Landmarks:
        return find_landmarks(self.space, self.scope, self._mutexes)

    def goals_clash(self) -> bool:
        """Tell whether two of the goal's facts are never true together."""
        facts = self.scope.targets[self.scope.targets < self.space.net.always]
        return self._mutexes is not None and bool(self._mutexes[np.ix_(facts, facts)].any())

    @cached_property
    def _mutexes(self) -> Array | None:
        return find_mutexes(self.space, self.scope)

    def relaxation(self) -> Relaxation:
        users, outputs = self._lean
        return self.space.relaxation()._replace(users=users, outputs=outputs)

    @cached_property
    def _lean(self) -> tuple[Array, Array]:
        return undominated(self.space, self.scope)


class _Greedy(Search):
    def __init__(
        self,
        space: Workspace,
        scope: Scope,
        landmarks: Landmarks,
        found: Relaxation,
        salt: int = 0,
        start: State | None = None,
    ) -> None:
        super().__init__(space, scope, start, queues=4 if len(landmarks.is_met) else 2)
        self._landmarks, self._relaxation = landmarks, found
        self.state.counters[greedy.SALT] = salt % (1 << greedy.ACTION_BITS)

    def run(self, work: int) -> int:
        return self.resume(greedy.search, self.work + work, self._relaxation, self._landmarks, np.zeros(0, np.uint8))


class _Restarts:
    """Ever longer greedy searches that break ties differently, every other one with landmarks.

    How long a greedy search takes often hangs on an early tie.
    """

    def __init__(self, guides: _Guides) -> None:
        self._guides, self._restarts = guides, 0
        self._limit = float(max(_FIRST_RUN * guides.space.size, 3 * _TURN))
        self._search = _Greedy(guides.space, guides.scope, no_landmarks(), guides.space.relaxation())

    def run(self, work: int) -> int:
        if self._search.work > self._limit:
            self._restarts, self._limit, guides = self._restarts + 1, self._limit * _RUN_GROWTH, self._guides
            landmarks = guides.landmarks if self._restarts % 2 else no_landmarks()
            self._search = _Greedy(guides.space, guides.scope, landmarks, guides.relaxation(), self._restarts * _SALT)
        return self._search.run(work)

    def path(self) -> list[int]:
        return self._search.path()


class _Width(Search):
    def __init__(self, space: Workspace, scope: Scope) -> None:
        super().__init__(space, scope)
        self._relaxation, self._awaited = space.relaxation(), np.zeros(space.net.always, np.int32)
        self._seen = np.zeros(_FIRST_PAIR_BYTES, np.uint8)
        self.state.counters[layout.QUEUED] = 1

    def run(self, work: int) -> int:
        self._seen = _roomy(self._seen, self.state)
        return self.resume(width.search, self.work + work, self._relaxation, self._awaited, self._seen)


class _Novel(Search):
    def __init__(self, space: Workspace, scope: Scope) -> None:
        super().__init__(space, scope, queues=4)
        self._relaxation, self._landmarks = space.relaxation(), no_landmarks()
        self._seen = np.zeros(_FIRST_PAIR_BYTES, np.uint8)

    def run(self, work: int) -> int:
        self._seen = _roomy(self._seen, self.state)
        return self.resume(greedy.search, self.work + work, self._relaxation, self._landmarks, self._seen)


def _roomy(seen: Array, state: State) -> Array:
    """Give a table of pairs, or a larger and empty one: forgetting does less harm than crowding."""
    is_crowded = state.counters[layout.SEEN] > len(seen) and len(seen) < _MAX_PAIR_BYTES
    return np.zeros(8 * len(seen), np.uint8) if is_crowded else seen
