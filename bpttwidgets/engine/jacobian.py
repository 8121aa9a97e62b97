"""The spectral norm of the product of Jacobians, at every distance."""

from collections.abc import Iterable

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Entry, blocks
from bpttwidgets.engine.lanes import by_unit
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.tape import Tape


def state_norms(tape: Tape) -> Tensor:
    """(T + 1,): log10 ‖∂s_T/∂s_(T−n)‖₂ for a tape of one sequence."""
    entries = (Entry(step.k, 0, step.earlier) for step in by_unit(tape, slice(None)))
    norms = _spectral_norms(entries, tape.width)
    return torch.cat((norms.new_zeros(1), norms))


def part_norms(tape: Tape, state: str) -> Tensor:
    """(T,): the same for one part of the state, as a total derivative: c_k also moves h_k."""
    columns = tape.columns(state)
    entries = (
        Entry(step.k, 0, step.state.holding(step.state.values[..., columns]))
        for step in by_unit(tape, columns)
    )
    return _spectral_norms(entries, tape.hidden)


def _spectral_norms(entries: Iterable[Entry], size: int) -> Tensor:
    norms = []
    for block in blocks(entries, size):
        rows = block.rows[:, :, 0].normalised()  # (size, steps, size)
        top = rows.exponent.amax(0)
        matrices = rows.at(top).transpose(0, 1)
        # The largest eigenvalue of the Gram matrix is as accurate as an SVD's, and cheaper. The
        # solver refuses NaN, which the exponent carries to the result instead.
        largest = torch.linalg.eigvalsh((matrices @ matrices.mT).nan_to_num_())[:, -1:]
        norms.append(Scaled(largest.sqrt(), top).log10().flip(0))
    return torch.cat(norms)
