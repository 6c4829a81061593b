"""Finding which of many conjunctions hold in a state, in time that follows their number and not the total."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from errandry.logic.formulas import indices, mask_of
from errandry.logic.garbage import without_collection

_FEW = 48
"""Testing this many conjunctions one by one is as quick as walking a trie."""
_LEAF = 4
_MAX_DEPTH = 100

_Entry = tuple[int, list[int]]
"""A conjunction's number and its literals. A false fact is the complement of its index."""


class _Node(NamedTuple):
    ready: list[int]
    true: int
    false: int
    children: dict[int, "_Node"]


_NO_CHILDREN: dict[int, _Node] = {}


class Matcher:
    """A trie of conjunctions, each given as the indices of its true and its false facts.

    The literals that most of them share come first. A node finds its satisfied children with one mask.
    """

    @without_collection()
    def __init__(self, conjunctions: Sequence[tuple[Sequence[int], Sequence[int]]]) -> None:
        if len(conjunctions) <= _FEW:
            self._root = _Node(list(range(len(conjunctions))), 0, 0, {})
            return
        literals = [[*true, *[~fact for fact in false]] for true, false in conjunctions]
        ranks = {literal: rank for rank, (literal, _) in enumerate(Counter(chain(*literals)).most_common())}
        for each in literals:
            each.sort(key=ranks.__getitem__, reverse=True)
        self._root = _grow(list(enumerate(literals)))

    def __call__(self, possible: int, certain: int) -> list[int]:
        """List, in order, those whose true facts are `possible` and whose false ones are not `certain`.

        A few more may be among them, so the caller tests each.
        """
        if not self._root.children:
            return self._root.ready
        found, nodes = list[int](), [self._root]
        for ready, true, false, children in nodes:
            found += ready
            if true:
                nodes += map(children.__getitem__, indices(true & possible))
            if false:
                nodes += [children[~fact] for fact in indices(false & ~certain)]
        return sorted(found)


def _grow(entries: list[_Entry], depth: int = 0) -> _Node:
    ready, groups = [], defaultdict(list)
    for entry in entries:
        if entry[1] and len(entries) > _LEAF and depth < _MAX_DEPTH:
            groups[entry[1].pop()].append(entry)
        else:
            ready.append(entry[0])
    if not groups:
        return _Node(ready, 0, 0, _NO_CHILDREN)
    true, false = mask_of(key for key in groups if key >= 0), mask_of(~key for key in groups if key < 0)
    return _Node(ready, true, false, {key: _grow(group, depth + 1) for key, group in groups.items()})
