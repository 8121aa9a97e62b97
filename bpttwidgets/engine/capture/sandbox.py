"""Run a user's code with gradients on, and leave no mark."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only


@contextmanager
def sandbox(model: nn.Module) -> Iterator[dict[str, Tensor]]:
    """Yields copies for `functional_call`, of the tensors that a forward pass changes in place."""
    tensors = chain(model.parameters(), model.buffers())
    gpus = {tensor.device.index for tensor in tensors if tensor.is_cuda}
    with ExitStack() as undo:
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        undo.enter_context(torch.random.fork_rng(devices=gpus))
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        # Autocast would keep copies of the weights that belong to this run's graph.
        undo.callback(torch.clear_autocast_cache)
        for module in model.modules():
            undo.callback(_restore, module, dict(vars(module)))

        copies = {name: buffer.clone() for name, buffer in model.named_buffers()}
        for name, module in model.named_modules():
            if isinstance(module, nn.Embedding | nn.EmbeddingBag) and module.max_norm is not None:
                copies[f"{name}.weight"] = module.weight.detach().clone()
        with _Differentiable():
            yield copies


def _restore(module: nn.Module, attributes: dict[str, Any]) -> None:
    """Undo assignments such as `self.state = ...`."""
    vars(module).clear()
    vars(module).update(attributes)


class _Differentiable(TorchFunctionMode):
    """Removes two reasons for which autograd refuses a forward pass that is otherwise fine."""

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func in (torch.lstm, torch.gru, torch.rnn_tanh, torch.rnn_relu):
            with without_cudnn():
                return func(*args, **(kwargs or {}))
        try:
            return func(*args, **(kwargs or {}))
        except RuntimeError as error:
            if "Inference tensors cannot be saved" not in str(error):
                raise
        args, kwargs = tree_map_only(Tensor, _ordinary, (args, kwargs or {}))
        return func(*args, **(kwargs or {}))


def _ordinary(tensor: Tensor) -> Tensor:
    return tensor.clone() if tensor.is_inference() else tensor


@contextmanager
def without_cudnn() -> Iterator[None]:
    """cuDNN refuses to differentiate a recurrent module in eval mode."""
    enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = enabled


def snapshots() -> torch.autograd.graph.saved_tensors_hooks:
    """Make graphs save copies, so that they outlive changes to the weights and the inputs."""
    copies: dict[tuple[Any, ...], tuple[Tensor, Tensor]] = {}

    def copy(tensor: Tensor) -> Tensor:
        if tensor.layout != torch.strided or tensor.is_inference():
            return tensor.detach().clone()
        # One copy of a weight serves every step. Keeping the original keeps its address unique.
        key = (tensor.data_ptr(), tensor._version, tensor.dtype, tensor.shape, tensor.stride())
        if key not in copies:
            copies[key] = tensor.detach(), tensor.detach().clone()
        return copies[key][1]

    return torch.autograd.graph.saved_tensors_hooks(copy, lambda tensor: tensor)
