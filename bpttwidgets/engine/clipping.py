"""Clipping by norm, right for gradients whose squares leave float range."""

import math
from collections.abc import Mapping
from typing import overload

import torch
from torch import Tensor

from bpttwidgets.engine.scaled import Scaled


@overload
def clip(gradient: Tensor, threshold: float) -> Tensor: ...
@overload
def clip(gradient: Mapping[str, Tensor], threshold: float) -> dict[str, Tensor]: ...
def clip(gradient: Tensor | Mapping[str, Tensor], threshold: float) -> Tensor | dict[str, Tensor]:
    """A copy of the gradient g, scaled by min(1, τ/‖g‖).

    Args:
        gradient: A tensor, or a dict of tensors that share one norm, as from `Trace.gradients`.
        threshold: τ, above 0.

    A gradient that holds NaN or infinity has no direction to keep, and raises a `ValueError`.
    """
    if not threshold > 0:
        raise ValueError(f"threshold must be a number above 0, not {threshold!r}")
    if isinstance(gradient, Tensor):
        return clip({"gradient": gradient}, threshold)["gradient"]
    if not isinstance(gradient, Mapping):
        raise TypeError(
            f"gradient must be a tensor or a dict of tensors, not {type(gradient).__name__}; "
            "for a model, pass {name: p.grad for name, p in model.named_parameters()}"
        )
    for name, part in gradient.items():
        if not (isinstance(part, Tensor) and part.is_floating_point()):
            raise TypeError(f"{name} must be a floating-point tensor, not {part!r}")
        if not part.isfinite().all():
            raise ValueError(f"{name} holds NaN or infinity, so it cannot be clipped")

    sizes = [part.numel() for part in gradient.values()]
    if sum(sizes):
        whole = Scaled.of(torch.cat([part.flatten().double() for part in gradient.values()]))
        norm = whole.norm()
        if norm.log10() > math.log10(threshold):
            clipped = (whole.values / whole.values.norm() * threshold).split(sizes)
            return {
                name: values.view_as(part).to(part.dtype)
                for (name, part), values in zip(gradient.items(), clipped, strict=True)
            }
    return {name: part.clone() for name, part in gradient.items()}
