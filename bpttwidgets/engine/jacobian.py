"""The spectral norm of the product of Jacobians, at every distance."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Entry, blocks
from bpttwidgets.engine.layer import Layer, Step
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.stack import Stack
from bpttwidgets.engine.sweep import sweep
from bpttwidgets.engine.tape import Tape


def state_norms(stack: Stack, sample: int = 0) -> Tensor:
    """(T + 1,): log10 ‖∂s_T/∂s_(T−n)‖₂ in one sequence, for the state s of all layers together."""
    tapes = [layer.sample(sample) for layer in stack.layers if isinstance(layer, Tape)]
    if tapes:
        stack, sample = Stack(tapes), 0
    where = slice(sample % stack.batch, None, stack.batch), slice(stack.layers[0].state_size)
    entries = (_entry(step.k, step.earlier, *where) for step in _by_unit(stack, *where))
    norms = _spectral_norms(entries, stack.depth * stack.layers[0].state_size)
    return torch.cat((norms.new_zeros(1), norms))


def part_norms(layer: Layer, state: str) -> Tensor:
    """(T,): the same for one part of the state, as a total derivative: c_k also moves h_k."""
    where = slice(1), layer.columns(state)
    entries = (_entry(step.k, step.state, *where) for step in _by_unit(Stack([layer]), *where))
    return _spectral_norms(entries, layer.after[state].shape[-1])


def _by_unit(stack: Stack, rows: slice, columns: slice) -> Iterator[Step]:
    """One lane for each chosen unit of the final state: the rows of a Jacobian."""
    shape = stack.zeros().values[rows, columns].shape
    seeds = stack.zeros(shape.numel()).values
    seeds[:, rows, columns] = torch.eye(shape.numel()).to(seeds).view(-1, *shape)
    return sweep(stack, Scaled.of(seeds), lambda _, lanes: lanes)


def _entry(k: int, lanes: Scaled, rows: slice, columns: slice) -> Entry:
    return Entry(k, 0, lanes.part(rows, columns))


def _spectral_norms(entries: Iterable[Entry], size: int) -> Tensor:
    norms = []
    for block in blocks(entries, size):
        rows = block.rows.normalised().merged()  # (size, steps, size)
        top = rows.exponent.amax(0)
        matrices = rows.at(top).transpose(0, 1)
        # The largest eigenvalue of the Gram matrix is as accurate as an SVD's, and cheaper. The
        # solver refuses NaN, which the exponent carries to the result instead.
        largest = torch.linalg.eigvalsh((matrices @ matrices.mT).nan_to_num_())[:, -1:]
        norms.append(Scaled(largest.sqrt(), top).log10().flip(0))
    return torch.cat(norms)
