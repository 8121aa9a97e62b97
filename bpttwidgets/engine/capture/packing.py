"""Between a fused call's layout and the engine's, which is (T, B, ·) in the caller's order."""

import inspect
from dataclasses import dataclass

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Layout:
    batch_first: bool = False
    # For a packed batch: which (t, b) hold data, longest sequence first, and the caller's order.
    filled: Tensor | None = None
    order: Tensor | None = None

    @staticmethod
    def packed(module: nn.RNNBase, batch_sizes: Tensor, device: torch.device) -> "Layout":
        filled = torch.arange(int(batch_sizes[0]), device="cpu") < batch_sizes[:, None]
        return Layout(filled=filled.to(device), order=_callers_order(module))

    @property
    def valid(self) -> Tensor | None:
        return None if self.filled is None else self.ordered(self.filled[..., None])

    def ordered(self, tensor: Tensor) -> Tensor:
        """With axis 1 in the caller's order."""
        return tensor if self.order is None else tensor[:, self.order]

    def sorted(self, tensor: Tensor) -> Tensor:
        return tensor if self.order is None else tensor[:, self.order.argsort()]

    def pad(self, data: Tensor) -> Tensor:
        if self.filled is None:
            return data.transpose(0, 1) if self.batch_first else data
        padded = data.new_zeros(*self.filled.shape, data.shape[-1])
        padded[self.filled] = data
        return self.ordered(padded)

    def unpad(self, padded: Tensor) -> Tensor:
        if self.filled is None:
            return padded.transpose(0, 1) if self.batch_first else padded
        return self.sorted(padded)[self.filled]

    def dropout(self, like: Tensor, probability: float) -> Tensor:
        """The factors that the module itself would draw for a layer's output."""
        if self.filled is None:
            return torch.dropout(like.new_ones(like.shape), probability, True)
        return self.pad(torch.dropout(self.unpad(torch.ones_like(like)), probability, True))


def _callers_order(module: nn.RNNBase) -> Tensor | None:
    """The fused call sees only the sorted batch. The order is known to the `forward` around it."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_locals.get("self") is module and "unsorted_indices" in frame.f_locals:
            order: Tensor | None = frame.f_locals["unsorted_indices"]
            return order
    raise NotImplementedError("a packed batch can be traced only through the module's own forward")
