"""Run a user's model with the engine standing in for its recurrent module."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from bpttwidgets.engine.capture.fused import FusedCall
from bpttwidgets.engine.capture.loop import CellCalls
from bpttwidgets.engine.capture.recording import Recording
from bpttwidgets.engine.capture.sandbox import sandbox


def capture(
    model: nn.Module, inputs: tuple[Any, ...], loss: Callable[[Any], Tensor], module: nn.Module
) -> Recording:
    """Record `module`'s steps, and ask autograd for the gradient that enters at its results."""
    with sandbox(model) as stand_ins:
        # The module runs on copies, which autograd can follow even if the weights are frozen.
        own = {name: _differentiable(weight) for name, weight in module.named_parameters()}
        copies = {name: weight.clone() for name, weight in own.items()}
        path = next(name for name, sub in model.named_modules() if sub is module)
        stand_ins |= {f"{path}.{name}".lstrip("."): copy for name, copy in copies.items()}
        watcher = (
            FusedCall(module, own)
            if isinstance(module, nn.RNNBase)
            else CellCalls(module, own, copies)
        )
        with watcher.watching():
            output = torch.func.functional_call(model, stand_ins, inputs)
        if not watcher.called:
            raise ValueError(f"model(*inputs) never called the {type(module).__name__} to trace")
        value = loss(output)
        if not isinstance(value, Tensor):
            raise TypeError(f"loss must return a scalar tensor, not {type(value).__name__}")
        if value.numel() != 1:
            raise ValueError(
                f"loss must return a scalar, not a tensor of shape {tuple(value.shape)}; "
                "reduce it with .sum() or .mean()"
            )
        with torch.autocast(value.device.type, enabled=False):
            return watcher.finish(value)


def _differentiable(weight: Tensor) -> Tensor:
    usable = weight.requires_grad and not weight.is_inference()
    return weight if usable else weight.detach().clone().requires_grad_()
