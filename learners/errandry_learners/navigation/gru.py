"""A GRU over sequences with resets. Its gradient is written out, which on a CPU is far cheaper than tracing it."""

from typing import Any

import torch
from torch import Tensor, nn


def unroll(cell: nn.GRUCell, inputs: Tensor, kept: Tensor, hidden: Tensor) -> Tensor:
    """Give `hidden = cell(inputs[t], hidden * kept[t])` for each time t. No gradient reaches the first `hidden`."""
    driven = nn.functional.linear(inputs, cell.weight_ih, cell.bias_ih)
    rest = (each.to(driven.dtype) for each in (cell.weight_hh, cell.bias_hh, kept[..., None], hidden))
    after: Tensor = _Recurrence.apply(driven, *rest)  # type: ignore[no-untyped-call]
    return after


class _Recurrence(torch.autograd.Function):
    """With the input's share x and the echo e = W·h + b, each in three parts:

    r = σ(x_r + e_r)        z = σ(x_z + e_z)        n = tanh(x_n + r·e_n)        h′ = n + z·(h − n)
    """

    @staticmethod
    def forward(context: Any, driven: Tensor, weight: Tensor, bias: Tensor, kept: Tensor, hidden: Tensor) -> Tensor:
        size, context.steps, context.weight = hidden.shape[1], [], weight
        after = driven.new_empty(len(driven), *hidden.shape)
        for share, keep, out in zip(driven, kept, after, strict=True):
            before = hidden * keep
            echo = torch.addmm(bias, before, weight.T)
            reset, update = (share[:, : 2 * size] + echo[:, : 2 * size]).sigmoid_().chunk(2, 1)
            new = torch.addcmul(share[:, 2 * size :], reset, echo[:, 2 * size :]).tanh_()
            away = before - new
            hidden = torch.addcmul(new, update, away, out=out)
            context.steps.append((keep, before, echo[:, 2 * size :], reset, update, new, away))
        return after

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        (by_after,), slope = gradients, torch.ops.aten
        by_driven, by_echo = by_after.new_empty(2, *by_after.shape[:2], len(context.weight))
        carried = torch.zeros_like(by_after[0])
        for time in reversed(range(len(by_after))):
            keep, _, echo, reset, update, new, away = context.steps[time]
            by_hidden = by_after[time] + carried
            passed = by_hidden * update
            by_new = slope.tanh_backward(by_hidden - passed, new)
            by_gates = slope.sigmoid_backward(by_new * echo, reset), slope.sigmoid_backward(by_hidden * away, update)
            torch.cat([*by_gates, by_new], 1, out=by_driven[time])
            torch.cat([*by_gates, by_new * reset], 1, out=by_echo[time])
            carried = torch.addmm(passed, by_echo[time], context.weight).mul_(keep)
        before, by_echo = torch.cat([step[1] for step in context.steps]), by_echo.flatten(0, 1)
        return by_driven, by_echo.T @ before, by_echo.sum(0), None, None
