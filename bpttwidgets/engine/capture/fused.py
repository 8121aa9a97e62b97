"""Stand in for the one call that an `nn.RNN`, `nn.GRU` or `nn.LSTM` makes over a sequence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from bpttwidgets.engine.capture.packing import Layout
from bpttwidgets.engine.capture.recording import (
    Gradients,
    Loss,
    Recording,
    depends_on,
    gradients,
    working_dtype,
)
from bpttwidgets.engine.capture.rerun import Rerun
from bpttwidgets.engine.capture.sandbox import snapshots
from bpttwidgets.engine.cells import CELLS
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.stack import Stack
from bpttwidgets.engine.tape import Tape, Weights, record, widened
from bpttwidgets.engine.terms import Parameter, layer_parameters

FUSED: dict[Callable[..., Any], str] = {
    torch.rnn_tanh: "tanh",
    torch.rnn_relu: "relu",
    torch.gru: "gru",
    torch.lstm: "lstm",
}


class FusedCall(TorchFunctionMode):
    """Sees the call with the weights that are really used, and touches no module to do so."""

    def __init__(self, module: nn.RNNBase) -> None:
        super().__init__()
        self.module, self.own, self.called = module, dict(module.named_parameters()), False
        self.reparametrised = set(self.own) != set(module._flat_weights_names)

    @contextmanager
    def watching(self) -> Iterator[None]:
        with snapshots() if self.reparametrised else nullcontext(), self:
            yield

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        packed = func in FUSED and not isinstance(args[3], bool)
        if func not in FUSED or not self._is_own(args[2 + packed]):
            return func(*args, **(kwargs or {}))
        if self.called:
            raise NotImplementedError(
                "the recurrent module is called more than once; trace one call over the whole "
                "sequence, or use its cell (such as nn.LSTMCell) in your loop"
            )
        self.called = True
        x, hx, weights = args[0], args[1 + packed], args[2 + packed]
        if x.numel() == 0:
            raise ValueError(f"the recurrent module's input is empty, of shape {tuple(x.shape)}")
        self.layout = Layout.packed(self.module, args[1], x.device) if packed else Layout(args[-1])
        self.used = dict(zip(self.module._flat_weights_names, weights, strict=True))
        self.arguments = [x, *([hx] if isinstance(hx, Tensor) else hx)]
        self.rerun = Rerun(func, args, 2 + packed)
        with torch.autocast(x.device.type, enabled=False):
            self.tapes = self._record(FUSED[func], dropout=args[5 + packed] * args[6 + packed])
        return self._answer(weights[0].dtype)

    def _is_own(self, weights: Sequence[Tensor]) -> bool:
        return list(map(id, weights)) == list(map(id, self.module._flat_weights))

    def _record(self, cell: str, dropout: float) -> list[Tape]:
        dtype = next(iter(self.used.values())).dtype
        working = working_dtype(dtype)
        x, *initial = (argument.detach().to(working) for argument in self.arguments)
        inputs, initial = self.layout.pad(x).contiguous(), [*map(self.layout.ordered, initial)]
        tapes: list[Tape] = []
        factors = None
        for layer in range(self.module.num_layers):
            if layer:
                inputs = self._output(tapes).to(working)
                if dropout:
                    factors = self.layout.dropout(inputs.to(dtype), dropout).to(working)
                    inputs = inputs * factors
            for suffix in self._suffixes(layer):
                given: Any = (self.used.get(field + suffix) for field in Weights._fields)
                tape = record(
                    CELLS[cell],
                    Weights(*given).copy(working),
                    inputs,
                    tuple(part[len(tapes)] for part in initial),
                    valid=self.layout.valid,
                    reverse=suffix.endswith("reverse"),
                    dropout=factors,
                )
                tapes.append(tape)
        mixed = len({tape.like.dtype for tape in tapes}) > 1
        return [widened(tape) if mixed else tape for tape in tapes]

    def _suffixes(self, layer: int) -> list[str]:
        return [f"_l{layer}", f"_l{layer}_reverse"][: 1 + self.module.bidirectional]

    def _output(self, tapes: Sequence[Tape]) -> Tensor:
        return torch.cat([tape.after["h"] for tape in tapes[-1 - self.module.bidirectional :]], -1)

    def _answer(self, dtype: torch.dtype) -> tuple[Tensor, ...]:
        # A state stands still on padding, so each tape's last entry is its final state.
        finals = [
            torch.stack([tape.after[name][0 if tape.reverse else -1] for tape in self.tapes])
            for name in self.tapes[0].after
        ]
        self.leaves = [r.to(dtype).requires_grad_() for r in (self._output(self.tapes), *finals)]
        # Copies, which the model is free to change in place.
        output, *finals = (leaf.clone() for leaf in self.leaves)
        return self.layout.unpad(output), *map(self.layout.sorted, finals)

    def finish(self, loss: Loss) -> Recording:
        if depends_on(self.arguments, self.own):
            raise NotImplementedError(
                "the recurrent module's input or initial state is computed from its own weights, "
                "which cannot be traced"
            )
        at_leaves, direct = loss.differentiate(self.leaves)
        stack, parameters = Stack(self.tapes), dict[str, Parameter]()
        suffixes = [suffix for layer in range(stack.depth) for suffix in self._suffixes(layer)]
        for index, (tape, suffix) in enumerate(zip(self.tapes, suffixes, strict=True)):
            bypass = None if self.reparametrised else direct
            parameters |= layer_parameters(tape, suffix, stack.rows(index), bypass)

        layout, used, own, rerun = self.layout, self.used, self.own, self.rerun

        def replay() -> tuple[Tensor, Gradients]:
            output, found = rerun([layout.unpad(at_leaves[0]), *map(layout.sorted, at_leaves[1:])])
            return layout.pad(output), dict(zip(used, found, strict=True))

        def to_originals(of_used: Gradients) -> Gradients:
            found = gradients([*used.values()], [*own.values()], [of_used[name] for name in used])
            return {
                name: sum(
                    (g for g in (chained, direct.get(name)) if g is not None), torch.zeros_like(p)
                )
                for (name, p), chained in zip(own.items(), found, strict=True)
            }

        losses = Losses(stack, _entering(stack, at_leaves))
        chain = to_originals if self.reparametrised else None
        return Recording(losses, parameters, self.leaves[0].dtype, replay, chain)


def _entering(stack: Stack, at_leaves: Sequence[Tensor]) -> Tensor:
    """The gradients of the outputs and the final states, each at its own step and row."""
    at_outputs, *at_finals = (gradient.to(stack.like.dtype) for gradient in at_leaves)
    entering = stack.zeros(stack.steps).values
    samples = torch.arange(stack.batch, device=entering.device)
    for index, layer in enumerate(stack.layers):
        own = entering[:, stack.rows(index)]
        if index >= len(stack.layers) - stack.directions:
            own[..., layer.columns("h")] = at_outputs.chunk(stack.directions, -1)[layer.reverse]
        last = 0 if layer.reverse else -1 if layer.valid is None else layer.valid.sum(0)[:, 0] - 1
        own[last, samples] += torch.cat([gradient[index] for gradient in at_finals], -1)
    return entering
