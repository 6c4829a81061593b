"""A GRU over sequences with resets. Its gradient is written out, which on a CPU is far cheaper than tracing it."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from errandry_learners.navigation.gates import gate, ungate


def unroll(cell: nn.GRUCell, inputs: Tensor, kept: Tensor, hidden: Tensor) -> Tensor:
    """Give `hidden = cell(inputs[t], hidden * kept[t])` for each time t. No gradient reaches the first `hidden`."""
    shares = nn.functional.linear(inputs, cell.weight_ih)
    first = (hidden * kept[0, :, None]).to(shares.dtype)
    weight, biases = cell.weight_hh.to(shares.dtype), torch.stack([cell.bias_ih, cell.bias_hh]).view(2, 3, -1)
    after: Tensor = _Recurrence.apply(shares, weight, biases, kept.roll(-1, 0), first)
    return after


class _Recurrence(torch.autograd.Function):
    """The GRU's loop over time. It overwrites `shares`, which must serve nothing else, and goes backward only once."""

    @staticmethod
    def forward(
        context: Any, shares: Tensor, weight: Tensor, biases: Tensor, kept_next: Tensor, first: Tensor
    ) -> Tensor:
        echoes = torch.empty_like(shares)
        before, after = first.new_empty(len(shares) + 1, *first.shape), first.new_empty(len(shares), *first.shape)
        before[0] = first
        context.saved = shares, echoes, before, weight, kept_next
        x, e, b, h, kept, out = _parts(shares), _parts(echoes), _raw(biases), _raw(before), _raw(kept_next), _raw(after)
        transposed = weight.T
        for time, (hidden, echo) in enumerate(zip(before, echoes, strict=False)):
            torch.mm(hidden, transposed, out=echo)
            gate(x[time], e[time], b, h[time], kept[time], out[time], h[time + 1])
        return after

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        shares, echoes, before, weight, kept_next = context.saved
        del context.saved
        echoed, passed = torch.zeros_like(before[0]), np.zeros(before.shape[1:], np.float32)
        grad_biases = torch.zeros(2, 3, before.shape[2])
        x, e, h, kept, grad_after = _parts(shares), _parts(echoes), _raw(before), _raw(kept_next), _raw(gradients[0])
        later, sums = _raw(echoed), _raw(grad_biases)
        for time, grad_echo in reversed(list(enumerate(echoes))):
            ungate(x[time], e[time], h[time], grad_after[time], later, passed, kept[time], sums)
            torch.mm(grad_echo, weight, out=echoed)
        return shares, echoes.flatten(0, 1).T @ before[:-1].flatten(0, 1), grad_biases, None, None


def _raw(tensor: Tensor) -> NDArray[Any]:
    tensor = tensor.detach().contiguous()
    return (tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor).numpy()


def _parts(tensor: Tensor) -> NDArray[Any]:
    return _raw(tensor).reshape(*tensor.shape[:2], 3, -1)
