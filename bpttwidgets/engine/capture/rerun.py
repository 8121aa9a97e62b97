"""PyTorch's own fused operation, run again on a call that the engine answered."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from bpttwidgets.engine.capture.sandbox import without_cudnn


class Rerun:
    """A copy of the call's arguments and random state."""

    def __init__(self, func: Callable[..., Any], args: Sequence[Any], weights: int) -> None:
        self.func, self.weights = func, weights
        self.args = tree_map_only(Tensor, lambda tensor: tensor.detach().clone(), tuple(args))
        self.device = args[0].device
        self.random: Any = torch.cuda if self.device.type == "cuda" else torch
        self.where = [self.device] if self.device.type == "cuda" else []
        self.random_state = self.random.get_rng_state(*self.where)

    def __call__(self, seeds: Sequence[Tensor]) -> tuple[Tensor, Sequence[Tensor]]:
        with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng(self.where):
            self.random.set_rng_state(self.random_state, *self.where)
            weights = [weight.requires_grad_() for weight in self.args[self.weights]]
            # Under autocast, the input and the state came in a narrower dtype than the weights.
            given = tree_map_only(
                Tensor,
                lambda x: x.to(weights[0].dtype) if x.is_floating_point() else x,
                self.args[: self.weights],
            )
            with without_cudnn():
                results = self.func(*given, *self.args[self.weights :])
            return results[0].detach(), torch.autograd.grad(results, weights, seeds)
