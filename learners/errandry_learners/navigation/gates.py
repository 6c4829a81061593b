"""A GRU's gates and their gradients, each as one compiled pass over a step's numbers.

With the input's share x and the echo e = W·h + b, each in three parts:

    r = σ(x_r + e_r)        z = σ(x_z + e_z)        n = tanh(x_n + r·e_n)        h′ = n + z·(h − n)

Arrays hold float32, or bfloat16 as 16-bit integers, as numpy has no such type. The arithmetic is in float32.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import overload
from numpy.typing import NDArray

_HALF, _ONE, _SATURATED = np.float32(0.5), np.float32(1), np.float32(4.97)
_NUMERATOR, _DENOMINATOR = np.array([135135, 17325, 378], np.float32), np.array([135135, 62370, 3150, 28], np.float32)


def _wide(stored: Any) -> Any:
    """Give a stored number as a float32. It exists only in compiled code."""


def _put(array: NDArray[Any], index: tuple[int, ...], value: Any) -> None:
    """Store a float32 in an array's precision. It exists only in compiled code."""


@overload(_wide, strict=False)
def _widening(stored: Any) -> Callable[..., Any]:
    if stored == types.float32:
        return lambda stored: stored
    return lambda stored: np.uint32(np.uint32(stored) << np.uint32(16)).view(np.float32)


@overload(_put, strict=False)
def _putting(array: Any, index: Any, value: Any) -> Callable[..., None]:
    def whole(array: Any, index: Any, value: Any) -> None:
        array[index] = value

    def rounded(array: Any, index: Any, value: Any) -> None:
        array[index] = np.uint32(np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16)

    return whole if array.dtype == types.float32 else rounded


@njit(cache=True, fastmath=True, error_model="numpy")
def _tanh(x: Any) -> Any:
    """Give tanh within 1e-4, by Lambert's continued fraction cut at seven terms. Unlike libm's, it vectorises."""
    x = min(max(x, -_SATURATED), _SATURATED)
    y = x * x
    numerator = x * (_NUMERATOR[0] + y * (_NUMERATOR[1] + y * (_NUMERATOR[2] + y)))
    return numerator / (_DENOMINATOR[0] + y * (_DENOMINATOR[1] + y * (_DENOMINATOR[2] + y * _DENOMINATOR[3])))


@njit(cache=True, fastmath=True, error_model="numpy")
def gate(
    x: NDArray[Any],
    e: NDArray[Any],
    biases: NDArray[np.float32],
    h: NDArray[Any],
    kept_next: NDArray[np.bool_],
    after: NDArray[Any],
    h_next: NDArray[Any],
) -> None:
    """Fill in h′ as `after`, and as `h_next` where it is kept. x becomes r, z and n, and e_n gets its bias.

    x and e are [environment, part, unit], and lack their `biases`, which are [x or e, part, unit].
    """
    gates, new = np.empty((2, h.shape[1]), np.float32), np.empty(h.shape[1], np.float32)
    for row in range(len(h)):
        keep = np.float32(kept_next[row])
        for part in range(2):
            for i in range(h.shape[1]):
                total = _wide(x[row, part, i]) + _wide(e[row, part, i]) + biases[0, part, i] + biases[1, part, i]
                gates[part, i] = _HALF + _HALF * _tanh(_HALF * total)
                _put(x, (row, part, i), gates[part, i])
        for i in range(h.shape[1]):
            echo = _wide(e[row, 2, i]) + biases[1, 2, i]
            new[i] = _tanh(_wide(x[row, 2, i]) + biases[0, 2, i] + gates[0, i] * echo)
            _put(x, (row, 2, i), new[i])
            _put(e, (row, 2, i), echo)
        for i in range(h.shape[1]):
            hidden = new[i] + gates[1, i] * (_wide(h[row, i]) - new[i])
            _put(after, (row, i), hidden)
            _put(h_next, (row, i), keep * hidden)


@njit(cache=True, fastmath=True, error_model="numpy")
def ungate(
    x: NDArray[Any],
    e: NDArray[Any],
    h: NDArray[Any],
    grad_after: NDArray[Any],
    echoed: NDArray[Any],
    passed: NDArray[np.float32],
    kept_next: NDArray[np.bool_],
    grad_biases: NDArray[np.float32],
) -> None:
    """Turn what `gate` left in x and e into their gradients, and add those to `grad_biases`.

    The next step's gradient of h comes in two shares: `echoed` through W, and `passed` by z, which is updated.
    """
    grads = np.empty((4, h.shape[1]), np.float32)
    for row in range(len(h)):
        keep = np.float32(kept_next[row])
        for i in range(h.shape[1]):
            passed[row, i] = _wide(grad_after[row, i]) + keep * (_wide(echoed[row, i]) + passed[row, i])
        for i in range(h.shape[1]):
            update, new = _wide(x[row, 1, i]), _wide(x[row, 2, i])
            grads[2, i] = passed[row, i] * (_ONE - update) * (_ONE - new * new)
            grads[1, i] = passed[row, i] * (_wide(h[row, i]) - new) * update * (_ONE - update)
            passed[row, i] *= update
        for i in range(h.shape[1]):
            reset = _wide(x[row, 0, i])
            grads[3, i] = grads[2, i] * reset
            grads[0, i] = grads[3, i] * (_ONE - reset) * _wide(e[row, 2, i])
        for side, array in enumerate((x, e)):
            for part in range(3):
                source = 3 if side == 1 and part == 2 else part  # only e_n passes through the reset gate
                for i in range(h.shape[1]):
                    _put(array, (row, part, i), grads[source, i])
                    grad_biases[side, part, i] += grads[source, i]
