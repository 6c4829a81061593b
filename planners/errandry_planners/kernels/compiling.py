"""Compiling the kernels with numba. As a program, it fills the cache with those that it is given, or all."""

import hashlib
import inspect
import logging
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, get_args, get_origin, get_type_hints

from errandry.annotations import unaliased
from errandry.folders import ensure_kernel_cache
from errandry.logic import numbers
from errandry_planners.kernels import (
    editing,
    fluents,
    greedy,
    heap,
    novelty,
    pairs,
    relaxed,
    states,
    tours,
    trees,
    uniform,
    width,
)

_MODULES = (editing, fluents, greedy, heap, novelty, numbers, pairs, relaxed, states, tours, trees, uniform, width)
_KERNELS: tuple[Any, ...] = (
    *(greedy.search, tours.exchange_runs, width.search, editing.drop_needless, uniform.search, editing.advance),
    *(uniform.follow, tours.order_nearest_first, relaxed.explore, states.list_true_facts, trees.rehash),
    *(relaxed.keep_relevant, pairs.sweep),
)
"""The functions that Python calls. Two processes take them in turns, so those that share code are two apart."""
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
"""Without reference counts, passing a tuple of arrays costs nothing."""
_POLL_SECONDS = 0.05


@cache
def compiled(kernel: Any) -> Callable[..., Any]:
    """Load a kernel from the cache, or compile it."""
    dispatcher = _dispatcher(kernel)
    hints = get_type_hints(kernel, include_extras=True)
    dispatcher.compile(tuple(_numba_type(hints[name]) for name in inspect.signature(kernel).parameters))
    dispatcher.disable_compile()
    return dispatcher  # type: ignore[no-any-return]


def fill_cache(check_halted: Callable[[], None]) -> None:
    """Compile the kernels that the cache lacks, in other processes, so that this one can tick and be halted."""
    folder = Path(_dispatcher(_KERNELS[0]).stats.cache_path)
    missing = [_name(each) for each in _KERNELS if not any(folder.glob(f"*.{_name(each)}-*.nbi"))]
    if not missing:
        return
    logging.getLogger("errandry").warning("compiling the planner's search, which takes some seconds and is done once")
    workers = min(2, os.cpu_count() or 1, len(missing))
    with ExitStack() as stack:
        processes = []
        for first in range(workers):
            command = [sys.executable, "-P", "-m", __name__, *missing[first::workers]]
            processes.append(
                stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
            )
            stack.callback(processes[-1].kill)
        for process in processes:
            while process.poll() is None:
                check_halted()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)


def _dispatcher(kernel: Any) -> Any:
    entry = FunctionType(kernel.__code__, kernel.__globals__)
    entry.__qualname__ = _name(kernel)
    return _numba().njit(cache=True, nogil=True, **_OPTIONS)(entry)


def _name(kernel: Any) -> str:
    """Give its name in the cache, with a digest of all kernels, since numba watches only a function's own file."""
    return f"{Path(kernel.__code__.co_filename).stem}_{kernel.__name__}_{_digest()}"


@cache
def _digest() -> str:
    files = [*sorted(Path(__file__).parent.glob("*.py")), Path(numbers.__file__)]
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]


@cache
def _numba() -> Any:
    """Import numba, and let compiled code call every function of the kernels."""
    ensure_kernel_cache()
    import numba.extending

    for module in _MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                numba.extending.register_jitable(**_OPTIONS)(function)
    return numba


def _numba_type(hint: Any) -> Any:
    types, hint = _numba().types, unaliased(hint)
    if hint is int:
        return types.int64
    if get_origin(hint) is tuple:
        return types.BaseTuple.from_types(list(map(_numba_type, get_args(hint))))
    if get_origin(hint) is not None:
        return getattr(types, get_args(hint)[1])[::1]
    return types.BaseTuple.from_types(list(map(_numba_type, get_type_hints(hint, include_extras=True).values())), hint)


if __name__ == "__main__":
    for each in _KERNELS:
        if _name(each) in sys.argv or len(sys.argv) == 1:
            compiled(each)
