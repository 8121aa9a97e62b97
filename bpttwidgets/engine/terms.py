"""A parameter's gradient is a sum of terms, each an outer product: δ of a step ⊗ what it read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Block, Entry, blocks
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.tape import Tape, Weights


@dataclass(frozen=True)
class Parameter:
    shape: torch.Size
    side: Callable[[Tensor], Tensor]  # picks this parameter's part of a step's δ
    reads: Tensor  # (T, B, n): what it multiplies at each step
    direct: Tensor | None = None  # gradient that bypasses the recurrence, as of a weight penalty
    rows: slice = field(default_factory=lambda: slice(None))  # its layer's rows of δ

    @cached_property
    def operand(self) -> Scaled:
        return Scaled.of(self.reads)

    @cached_property
    def _thin_operand(self) -> Scaled:
        """The operand rotated into at most B columns, which changes the norm of no term."""
        _, batch, width = self.reads.shape
        if width <= batch:
            return self.operand
        return self.operand.holding(torch.linalg.qr(self.operand.values.mT, mode="r").R.mT)

    def norms(self, delta: Scaled, steps: slice) -> Scaled:
        """The norm of each term, summed over the batch, for a normalised δ (slots, steps, B, ·)."""
        delta, operand = delta[:, :, self.rows], self._thin_operand[steps]
        weighted = Scaled(operand.values, delta.exponent + operand.exponent)
        top = weighted.exponent.amax(-2, keepdim=True)
        terms = weighted.at(top).mT @ self.side(delta.values)
        return Scaled(terms.flatten(-2), top.squeeze(-2)).norm()

    def add_terms(self, sums: Scaled, delta: Scaled, steps: slice) -> None:
        """Add each slot's terms, over steps and samples, to that slot of `sums`, in place."""
        delta, operand = delta[:, :, self.rows].flatten(1, 2), self.operand[steps].flatten(0, 1)
        weighted = Scaled(operand.values, delta.exponent + operand.exponent)
        top = torch.maximum(weighted.exponent.amax(1), sums.exponent)
        sums.values.mul_((sums.exponent - top).exp2())
        sums.exponent.copy_(top)
        matrices = sums.values.view(len(sums), -1, self.reads.shape[-1])
        matrices.baddbmm_(self.side(delta.values).mT, weighted.at(top[:, None]))

    def with_direct(self, sums: Scaled, columns: slice = slice(None)) -> Scaled:
        if self.direct is None:
            return sums
        return sums + Scaled.of(self.direct.flatten()[None, columns].to(sums.values.dtype))


Parameters = Mapping[str, Parameter]


def layer_parameters(
    tape: Tape,
    suffix: str = "_l0",
    rows: slice = slice(None),
    direct: Mapping[str, Tensor | None] | None = None,
) -> dict[str, Parameter]:
    """A layer's parameters, under PyTorch's names."""
    ones = tape.like.new_ones(tape.steps, tape.batch, 1)
    uses = [
        (tape.input_side, tape.inputs),
        (tape.recurrent_side, tape.before[0]),
        (tape.input_side, ones),
        (tape.recurrent_side, ones),
    ]
    if tape.weights.weight_hr is not None:
        uses.append((tape.projection_side, tape.unprojected()))
    return {
        name + suffix: Parameter(weight.shape, *use, (direct or {}).get(name + suffix), rows)
        for name, weight, use in zip(Weights._fields, tape.weights, uses, strict=False)
        if weight is not None
    }


def sum_terms(parameters: Parameters, deltas: Iterable[Entry], slots: int) -> dict[str, Scaled]:
    """Each parameter's terms, summed by slot: (slots, size of the parameter)."""
    sums = {
        name: Scaled.zeros(slots, parameter.shape.numel(), like=parameter.reads)
        for name, parameter in parameters.items()
    }
    for block in blocks(deltas, slots):
        delta = block.rows.normalised()
        for name, parameter in parameters.items():
            parameter.add_terms(sums[name][block.slots], delta, block.steps)
    return sums


def term_norms(parameters: Iterable[Parameter], block: Block) -> Scaled:
    """The norm of each term of a block of δ, over all of `parameters` together."""
    delta = block.rows.normalised()
    each = [parameter.norms(delta, block.steps)[:, :, None] for parameter in parameters]
    return Scaled.cat(each, 2).merged().norm()
