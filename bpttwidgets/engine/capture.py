"""Run a user's model with the engine standing in for its recurrent module."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from bpttwidgets.engine.cells import CELLS
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.tape import Tape, Weights, record
from bpttwidgets.engine.terms import Parameters, layer_parameters

# The functions that `nn.RNN`, `nn.GRU` and `nn.LSTM` end up calling.
FUSED: dict[Callable[..., Any], str] = {
    torch.rnn_tanh: "tanh",
    torch.rnn_relu: "relu",
    torch.gru: "gru",
    torch.lstm: "lstm",
}


class _Call(NamedTuple):
    tape: Tape
    weights: Weights
    arguments: list[Tensor]  # the input and initial state, as the model passed them
    results: list[Tensor]  # leaves for the outputs (T, B, H) and each final state (1, B, H)


class _StandIn(TorchFunctionMode):
    """Answers the one fused call that uses `module`'s weights, and touches no module to do so."""

    def __init__(self, module: nn.RNNBase) -> None:
        super().__init__()
        self.module = module
        self.call: _Call | None = None

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        if func not in FUSED:
            return func(*args, **(kwargs or {}))
        packed = not isinstance(args[3], bool)
        weights = args[3 if packed else 2]
        if weights[0] is not self.module.weight_ih_l0:
            # Another recurrent module. cuDNN would refuse to differentiate it in eval mode.
            enabled, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
            try:
                return func(*args, **(kwargs or {}))
            finally:
                torch.backends.cudnn.enabled = enabled
        if packed:
            raise NotImplementedError("a PackedSequence cannot be traced; pass a padded tensor")
        if self.call is not None:
            raise NotImplementedError(
                "the recurrent module is called more than once; "
                "only one call over the whole sequence can be traced"
            )
        return self._answer(FUSED[func], args[0], args[1], weights, batch_first=args[-1])

    def _answer(
        self, cell: str, x: Tensor, hx: Any, given: Sequence[Tensor], batch_first: bool
    ) -> tuple[Tensor, ...]:
        initial = [hx] if isinstance(hx, Tensor) else list(hx)
        if x.numel() == 0:
            raise ValueError(
                f"the recurrent module's input is empty: its shape is {tuple(x.shape)}"
            )

        working = torch.promote_types(given[0].dtype, torch.float32)
        weights = Weights(*(weight.detach().to(working) for weight in given))
        inputs = (x.transpose(0, 1) if batch_first else x).detach().to(working)
        with torch.autocast(x.device.type, enabled=False):
            state = tuple(part.detach()[0].to(working) for part in initial)
            tape = record(CELLS[cell], weights, inputs.contiguous(), state)

        results = [tape.states[0][1:], *(part[-1:] for part in tape.states)]
        leaves = [result.to(given[0].dtype).detach().requires_grad_() for result in results]
        self.call = _Call(tape, weights, [x, *initial], leaves)
        # Copies, which the model is free to change in place.
        output, *final = (leaf.clone() for leaf in leaves)
        return output.transpose(0, 1) if batch_first else output, *final


def capture(
    model: nn.Module, inputs: tuple[Any, ...], loss: Callable[[Any], Tensor], module: nn.RNNBase
) -> tuple[Losses, Parameters]:
    """Record `module`'s tape, and ask autograd for the gradient that enters at its outputs."""
    tensors = chain(model.parameters(), model.buffers())
    gpus = {tensor.device.index for tensor in tensors if tensor.is_cuda}
    with torch.inference_mode(False), torch.enable_grad(), torch.random.fork_rng(devices=gpus):
        # The model runs on copies of its buffers, so that running statistics stay as they are.
        buffers = {name: buffer.clone() for name, buffer in model.named_buffers()}
        with _StandIn(module) as stand_in:
            output = torch.func.functional_call(model, buffers, inputs)
        if stand_in.call is None:
            raise ValueError(f"model(*inputs) never called the {type(module).__name__} to trace")
        return _differentiate(loss(output), stand_in.call, module)


def _differentiate(value: object, call: _Call, module: nn.RNNBase) -> tuple[Losses, Parameters]:
    if not isinstance(value, Tensor):
        raise TypeError(f"loss must return a scalar tensor, not {type(value).__name__}")
    if value.numel() != 1:
        raise ValueError(
            f"loss must return a scalar, not a tensor of shape {tuple(value.shape)}; "
            "reduce it with .sum() or .mean()"
        )
    own = list(module.parameters())
    upstream = [argument.sum() for argument in call.arguments]
    if any(grad is not None for grad in _gradients(upstream, own)):
        raise NotImplementedError(
            "the recurrent module's input or initial state is computed from its own weights, "
            "which cannot be traced"
        )
    grads = _gradients([value], call.results + own)
    at_outputs, *at_final = at_results = grads[: len(call.results)]
    if all(grad is None for grad in at_results):
        raise ValueError(
            "the loss does not depend on the recurrent module's output; "
            "look for a detach(), item() or no_grad() between them"
        )

    tape = call.tape
    entering = tape.inputs.new_zeros(tape.steps, tape.batch, tape.width)
    if at_outputs is not None:
        entering[..., tape.columns("h")] = at_outputs
    for state, grad in zip(tape.cell.states, at_final, strict=True):
        if grad is not None:
            entering[-1:, :, tape.columns(state)] += grad
    direct = dict(zip(dict(module.named_parameters()), grads[len(call.results) :], strict=True))
    return Losses(tape, entering), layer_parameters(tape, call.weights, direct)


def _gradients(outputs: list[Tensor], inputs: Sequence[Tensor]) -> list[Tensor | None]:
    """Autograd's gradients, with None for every input that is frozen or not reached."""
    outputs = [output for output in outputs if output.requires_grad]
    live = [tensor for tensor in inputs if tensor.requires_grad]
    if not outputs or not live:
        return [None] * len(inputs)
    found = iter(torch.autograd.grad(outputs, live, allow_unused=True, retain_graph=True))
    return [next(found) if tensor.requires_grad else None for tensor in inputs]
