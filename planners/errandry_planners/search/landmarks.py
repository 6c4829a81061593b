"""Landmarks: sets of atoms of which every plan makes one true, found backwards from the goal (Richter et al., 2008)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from errandry_planners.kernels.layout import NEVER, Landmarks, Scope
from errandry_planners.search.arrays import Array, listed, table_of
from errandry_planners.search.workspace import Workspace

_MAX_MEMBERS = 4
_MAX_WORK = 100_000_000

_Landmark = frozenset[int]


def find_landmarks(space: Workspace, scope: Scope, mutexes: Array | None) -> Landmarks:
    """Take what all the first achievers of a landmark need as more landmarks, within a bound on the work."""
    net, state, found = space.net, space.state(), space.relaxation()
    goals = list(dict.fromkeys(frozenset([atom]) for atom in _opened(space, scope.targets.tolist())))
    later: dict[_Landmark, list[int]] = {goal: [] for goal in goals}
    pending, everything = list(goals), np.arange(space.encoding.atoms, dtype=np.int32)
    for number, landmark in enumerate(pending):
        if number * space.size > _MAX_WORK:
            break
        rules = np.concatenate([listed(net.givers, atom) for atom in sorted(landmark)])
        if any(state.values[atom] for atom in landmark) or (rules >= net.first_test).any():
            continue
        rules, tallies = rules[scope.tallies[rules] != NEVER], scope.tallies.copy()
        tallies[rules] = NEVER
        space.explore(Scope(everything, tallies), state, found)
        first = rules[NEVER - (found.tallies[rules] & NEVER) == net.needs[rules]]  # all their inputs were reached
        for earlier in _shared(space, [set(_opened(space, listed(net.inputs, rule).tolist())) for rule in first]):
            if len(earlier) == 1 or not any(state.values[atom] or frozenset([atom]) in later for atom in earlier):
                pending += [] if earlier in later else [earlier]
                later.setdefault(earlier, []).append(number)
    at_first = [any(state.values[atom] for atom in landmark) for landmark in later]
    return Landmarks(
        len(goals),
        members=table_of([sorted(landmark) for landmark in later]),
        later=table_of(list(later.values())),
        earlier=table_of(_undoers(space, scope, list(later), len(goals), mutexes)),
        at_first=np.array(at_first, np.uint8),
        is_met=np.zeros(len(later), np.uint8),
    )


def no_landmarks() -> Landmarks:
    """Give an empty set of them."""
    return Landmarks(0, table_of([]), table_of([]), table_of([]), np.zeros(0, np.uint8), np.zeros(0, np.uint8))


def _undoers(
    space: Workspace, scope: Scope, landmarks: Sequence[_Landmark], goals: int, mutexes: Array | None
) -> list[list[int]]:
    """List, for each goal, the landmarks that cannot be met while it stays true: the reasonable orders."""
    net, undoers = space.net, [list[int]() for _ in landmarks]
    numbers = np.array([n for n in range(goals) if max(landmarks[n]) < net.always], np.int64)
    if len(numbers) < 2 or mutexes is None:
        return undoers
    facts = np.array([max(landmarks[n]) for n in numbers])
    for number, landmark in enumerate(landmarks):
        rules = listed(net.givers, atom := max(landmark))
        rules = rules[scope.tallies[rules] != NEVER].tolist()
        if len(landmark) > 1 or atom >= net.always or space.start[atom] or not rules or rules[0] >= net.first_test:
            continue
        added, deleted = (
            set.intersection(*(set(listed(table, rule).tolist()) for rule in rules))
            for table in (net.outputs, net.deletes)
        )
        is_undone = mutexes[np.ix_([fact for fact in added if fact < net.always], facts)].any(axis=0)
        for goal in numbers[(is_undone | np.isin(facts, list(deleted))) & (numbers != number)]:
            undoers[goal].append(number)
    return undoers


def _opened(space: Workspace, atoms: Iterable[int]) -> list[int]:
    """Replace each gate that needs all of its inputs by those."""
    net, atoms, kept = space.net, list(dict.fromkeys(atoms)), []
    for atom in atoms:
        rules = listed(net.givers, atom)
        is_gate = len(rules) > 0 and rules[0] >= net.first_gate
        if is_gate and net.needs[rules[0]] == len(inputs := listed(net.inputs, rules[0])):
            atoms += [each for each in inputs.tolist() if each not in atoms]
        else:
            kept.append(atom)
    return kept


def _shared(space: Workspace, preconditions: Sequence[set[int]]) -> Iterator[_Landmark]:
    """List the stored atoms that all of some preconditions have, and the small sets of one predicate that all meet."""
    if not preconditions:
        return
    common, predicates = set.intersection(*preconditions), space.predicates
    yield from (frozenset([atom]) for atom in sorted(common) if space.encoding.is_stored[atom])
    groups: defaultdict[str, set[int]] = defaultdict(set)
    for atom in sorted(set.union(*preconditions) - common):
        if atom < len(predicates) and space.encoding.is_stored[atom]:
            groups[predicates[atom]].add(atom)
    for group in groups.values():
        if len(group) <= _MAX_MEMBERS and not any(map(group.isdisjoint, preconditions)):
            yield frozenset(group)
