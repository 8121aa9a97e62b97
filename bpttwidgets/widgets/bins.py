"""Fewer numbers for the browser."""

from collections.abc import Callable

import torch
from torch import Tensor


def binned(
    values: Tensor, size: int, axis: int = 0, reduce: Callable[[Tensor, int], Tensor] = torch.amax
) -> Tensor:
    """One float32 for each run of `size` along `axis`: by default the largest."""
    values = values.movedim(axis, -1)
    whole = values.shape[-1] // size * size
    runs = [reduce(values[..., :whole].unflatten(-1, (whole // size, size)), -1)]
    if whole < values.shape[-1]:
        runs.append(reduce(values[..., whole:], -1)[..., None])
    return torch.cat(runs, -1).movedim(-1, axis).float()
