"""The calls that a loop made to a cell, and their tensors as series over time."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from bpttwidgets.engine.capture.recording import working_dtype


class Call(NamedTuple):
    results: list[Tensor]  # with their graph, back to the leaves of the call before
    leaves: list[Tensor]  # what the loop got instead
    arguments: list[Tensor]  # for PyTorch's own cells: the input, then the state
    linked: list[bool] | None  # which parts of that state are the last results, if nothing else is


class Batching(NamedTuple):
    """Where the batch is in a cell's tensors."""

    size: int
    # A cell that wraps a fused module returns that module's (layers, B, H) states.
    wraps_fused: bool

    @staticmethod
    def of(results: Sequence[Tensor], wraps_fused: bool) -> "Batching":
        if wraps_fused and results[-1].ndim == 3:
            return Batching(results[-1].shape[1], True)
        return Batching(len(results[0]) if results[0].ndim > 1 else 1, wraps_fused)

    def axis(self, tensor: Tensor) -> int:
        if self.wraps_fused and tensor.ndim == 3 and tensor.shape[1] == self.size:
            return 1
        if self.size > 1 and tensor.shape[:1] != (self.size,):
            raise NotImplementedError(
                f"each result of the cell must have the batch of {self.size} as its first axis, "
                f"and one has the shape {tuple(tensor.shape)}"
            )
        return 0

    def series(self, tensors: Sequence[Tensor]) -> Tensor:
        """One tensor a step, as (T, B, n)."""
        stacked = torch.stack([torch.atleast_1d(tensor.detach()) for tensor in tensors])
        stacked = stacked.movedim(1 + self.axis(tensors[0]), 1).to(working_dtype(stacked.dtype))
        return stacked.reshape(len(tensors), self.size, -1)
