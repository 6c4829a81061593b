"""Making and reading the kernels' tables."""

import hashlib
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def owners_of(effects: Array) -> Array:
    """Give the action of each rule that is an action or a conditional effect, from a network's `effects`."""
    actions = np.arange(len(effects) - 1)
    return np.concatenate([actions, np.repeat(actions, np.diff(effects))])


def listed(table: Array, number: int) -> Array:
    """Give one of a table's lists."""
    return table[int(table[number]) : int(table[number + 1])]


def pairs_in(table: Array) -> tuple[Array, Array]:
    """Give the number of each item's list in a table, and the items."""
    return np.repeat(np.arange(table[0] - 1), np.diff(table[: table[0]])), table[table[0] :]


def random_keys(count: int) -> Array:
    """Give random numbers of 62 bits, the same on any machine."""
    return np.asarray(np.frombuffer(hashlib.shake_128().digest(8 * count), "<u8") >> 2, np.int64)


def table_of(lists: Sequence[Sequence[int]]) -> Array:
    """Make a table."""
    return table_from_pairs(*flattened(lists), len(lists))


def flattened(lists: Sequence[Sequence[int]]) -> tuple[Array, Array]:
    """Flatten lists: give the number of each item's list, and the items."""
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    return np.repeat(np.arange(len(lists)), lengths), np.fromiter(chain.from_iterable(lists), np.int64)


def table_from_pairs(owners: Array, items: Array, count: int) -> Array:
    """Make the table in which each item is on its owner's list, in the order given."""
    ends = np.cumsum([count + 1, *np.bincount(owners, minlength=count).tolist()])
    return np.concatenate([ends, items[np.argsort(owners, kind="stable")]]).astype(np.int32)
