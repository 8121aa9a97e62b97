"""Run forward once, and keep what the backward sweep needs."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from bpttwidgets.engine.cells.cell import Cell, Tensors

# Past this pre-activation a product of slopes can underflow float32, so the tape is float64.
SATURATED = 30.0


class Weights(NamedTuple):
    """One layer's parameters, in PyTorch's order and under its names."""

    weight_ih: Tensor  # (G·H, I)
    weight_hh: Tensor  # (G·H, H)
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None


@dataclass(frozen=True)
class Tape:
    cell: Cell
    weight_hh: Tensor
    inputs: Tensor  # (T, B, I)
    states: Tensors  # each (T + 1, B, H), the initial state first
    local: Tensors  # the cell's derivatives, each (T, B, ...)

    @property
    def steps(self) -> int:
        return self.inputs.shape[0]

    @property
    def batch(self) -> int:
        return self.inputs.shape[1]

    @property
    def hidden(self) -> int:
        return self.weight_hh.shape[1]

    @property
    def width(self) -> int:
        """The size of one sample's whole state."""
        return self.hidden * len(self.states)

    def columns(self, state: str) -> slice:
        """Where the part called `state` lies in a state gradient."""
        if state not in self.cell.states:
            choices = " or ".join(map(repr, self.cell.states))
            raise ValueError(f"state must be {choices} for this {self.cell.name}, not {state!r}")
        start = self.cell.states.index(state) * self.hidden
        return slice(start, start + self.hidden)

    def sample(self, index: int) -> "Tape":
        """The tape of one sequence of the batch."""

        def pick(tensor: Tensor) -> Tensor:
            return tensor[:, index, None]

        states, local = tuple(map(pick, self.states)), tuple(map(pick, self.local))
        return replace(self, inputs=pick(self.inputs), states=states, local=local)


def record(cell: Cell, weights: Weights, inputs: Tensor, initial: Tensors | None = None) -> Tape:
    """Run `cell` over `inputs` (T, B, I), from the state `initial` or from zeros."""
    zeros = inputs.new_zeros(inputs.shape[1], weights.weight_hh.shape[1])
    history = [initial or (zeros,) * len(cell.states)]
    a = linear(inputs, weights.weight_ih, weights.bias_ih)
    recurrent = []
    for a_now in a:
        recurrent.append(linear(history[-1][0], weights.weight_hh, weights.bias_hh))
        history.append(cell.step(a_now, recurrent[-1], history[-1]))
    r = torch.stack(recurrent)
    states = tuple(torch.stack(part) for part in zip(*history, strict=True))

    dtype = inputs.dtype
    if cell.saturates and _peak(a) + _peak(r) + _peak(states[-1]) > SATURATED:
        dtype = torch.float64
    states = tuple(part.to(dtype) for part in states)
    local = cell.derivatives(a.to(dtype), r.to(dtype), tuple(part[:-1] for part in states))
    # Copies, so that training on or reusing the input buffer leaves the tape as it is.
    weight_hh = weights.weight_hh.to(dtype, copy=True)
    return Tape(cell, weight_hh, inputs.to(dtype, copy=True), states, local)


def _peak(tensor: Tensor) -> Tensor:
    low, high = tensor.aminmax()
    return torch.maximum(-low, high)
