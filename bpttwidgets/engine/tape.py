"""Run a cell forward once, and keep what the backward sweep needs."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import linear

from bpttwidgets.engine.cells.cell import Cell, Tensors
from bpttwidgets.engine.layer import Layer, Step
from bpttwidgets.engine.scaled import Scaled

# Past this pre-activation a product of slopes can underflow float32, so the tape is float64.
SATURATED = 30.0


class Weights(NamedTuple):
    """One layer's parameters, in PyTorch's order and under its names."""

    weight_ih: Tensor  # (G·H, I)
    weight_hh: Tensor  # (G·H, H), or (G·H, P) with a projection
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None
    weight_hr: Tensor | None = None  # (P, H)

    def copy(self, dtype: torch.dtype) -> "Weights":
        copies: Any = (w if w is None else w.detach().to(dtype, copy=True) for w in self)
        return Weights(*copies)

    def sides(self, inputs: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
        """A cell's `a` and `r`."""
        return linear(inputs, self.weight_ih, self.bias_ih), linear(h, self.weight_hh, self.bias_hh)


@dataclass(frozen=True, kw_only=True)
class Tape(Layer):
    """Its δ is the cell's, followed by the gradient of h if there is a projection."""

    cell: Cell
    weights: Weights
    inputs: Tensor
    before: Tensors  # the state that each step starts from
    local: Tensors  # the cell's derivatives, each (T, B, ...)
    dropout: Tensor | None = None  # (T, B, I): the factors that the inputs already hold
    links: Tensor | None = None  # (T, 1, width): 0 where `before` is detached from the step before

    def back(self, k: int, lanes: Scaled) -> Step:
        gradient = lanes.values if self.valid is None else lanes.values * self.valid[k]
        local = tuple(derivative[k] for derivative in self.local)
        if (projection := self.weights.weight_hr) is None:
            state, delta, to_h, to_rest = self.cell.back(local, gradient)
        else:
            dh, dc = gradient.split(list(projection.shape), -1)
            state, delta, to_h, to_rest = self.cell.back(
                local, torch.cat((dh @ projection, dc), -1)
            )
            state = torch.cat((dh, state[..., projection.shape[1] :]), -1)
            delta = torch.cat((delta, dh), -1)

        earlier = self.recurrent_side(delta) @ self.weights.weight_hh
        if to_h is not None:
            earlier += to_h
        if to_rest is not None:
            earlier = torch.cat((earlier, to_rest), -1)
        if self.links is not None:
            earlier *= self.links[k]
        return Step(
            k, lanes.holding(state), lanes.holding(delta), lanes.holding(earlier).normalised()
        )

    def recurrent_side(self, delta: Tensor) -> Tensor:
        return delta[..., : len(self.weights.weight_hh)]

    def input_side(self, delta: Tensor) -> Tensor:
        end = delta.shape[-1] - (0 if self.weights.weight_hr is None else self.like.shape[-1])
        return delta[..., end - len(self.weights.weight_ih) : end]

    def projection_side(self, delta: Tensor) -> Tensor:
        return delta[..., -self.like.shape[-1] :]

    def to_input(self, delta: Scaled, k: int | slice) -> Scaled:
        """The gradient that δ passes to the layer below."""
        gradient = self.input_side(delta.values) @ self.weights.weight_ih
        return delta.holding(gradient if self.dropout is None else gradient * self.dropout[k])

    def gates(self) -> dict[str, Tensor]:
        return self.cell.gates(*self.weights.sides(self.inputs, self.before[0]))

    def unprojected(self) -> Tensor:
        return self.cell.step(*self.weights.sides(self.inputs, self.before[0]), self.before)[0]

    def sample(self, index: int) -> "Tape":
        """The tape of one sequence of the batch, without its padding."""
        length = self.steps if self.valid is None else int(self.valid[:, index].sum())

        def pick(tensor: Tensor) -> Tensor:
            return tensor[:length, index, None]

        return replace(
            self,
            after={name: pick(part) for name, part in self.after.items()},
            inputs=pick(self.inputs),
            before=tuple(map(pick, self.before)),
            local=tuple(map(pick, self.local)),
            dropout=None if self.dropout is None else pick(self.dropout),
            valid=None,
        )


def record(
    cell: Cell,
    weights: Weights,
    inputs: Tensor,
    initial: Tensors | None = None,
    *,
    valid: Tensor | None = None,
    reverse: bool = False,
    dropout: Tensor | None = None,
) -> Tape:
    """Run `cell` over `inputs` (T, B, I), from the state `initial` or from zeros."""
    zeros = inputs.new_zeros(inputs.shape[1], weights.weight_hh.shape[1])
    history = [initial or (zeros,) * len(cell.states)]
    a = linear(inputs, weights.weight_ih, weights.bias_ih)
    order = slice(None, None, -1 if reverse else 1)
    recurrent = []
    for k in range(len(a))[order]:
        recurrent.append(linear(history[-1][0], weights.weight_hh, weights.bias_hh))
        state = cell.step(a[k], recurrent[-1], history[-1])
        if weights.weight_hr is not None:
            state = (linear(state[0], weights.weight_hr), *state[1:])
        if valid is not None:
            state = tuple(
                torch.where(valid[k], *pair) for pair in zip(state, history[-1], strict=True)
            )
        history.append(state)

    states = [torch.stack(part[order]) for part in zip(*history, strict=True)]
    early, late = tuple(part[:-1] for part in states), tuple(part[1:] for part in states)
    before, after = (late, early) if reverse else (early, late)
    sides = a, torch.stack(recurrent[order])
    tape = from_states(cell, weights, inputs, sides, before, after)
    return replace(tape, valid=valid, reverse=reverse, dropout=dropout)


def from_states(
    cell: Cell,
    weights: Weights,
    inputs: Tensor,
    sides: tuple[Tensor, Tensor],
    before: Tensors,
    after: Tensors,
) -> Tape:
    """The tape of a forward pass that has already run."""
    a, r = sides
    tape = Tape(
        name=cell.name,
        cell=cell,
        # Copies, so that training on or reusing the input buffer leaves the tape as it is.
        weights=weights.copy(inputs.dtype),
        inputs=inputs.clone(),
        before=before,
        after=dict(zip(cell.states, after, strict=True)),
        local=(),
    )
    if cell.saturates and _peak(a) + _peak(r) + _peak(after[-1]) > SATURATED:
        tape, a, r = widened(tape), a.double(), r.double()
    return replace(tape, local=cell.derivatives(a, r, tape.before))


def widened(tape: Tape) -> Tape:
    """The same tape in float64."""
    return replace(
        tape,
        weights=tape.weights.copy(torch.float64),
        inputs=tape.inputs.double(),
        before=tuple(part.double() for part in tape.before),
        after={name: part.double() for name, part in tape.after.items()},
        local=tuple(part.double() for part in tape.local),
    )


def _peak(tensor: Tensor) -> Tensor:
    low, high = tensor.aminmax()
    return torch.maximum(-low, high)
