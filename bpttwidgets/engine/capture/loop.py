"""Follow a cell that the user's own loop calls once a step."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves, tree_leaves_with_path, tree_map_only

from bpttwidgets.engine.capture.recording import (
    Gradients,
    Recording,
    depends_on,
    differentiate,
    gradients,
    working_dtype,
)
from bpttwidgets.engine.capture.sandbox import snapshots
from bpttwidgets.engine.cells import CELLS
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.stack import Stack
from bpttwidgets.engine.stepwise import Stepwise
from bpttwidgets.engine.tape import Weights, from_states
from bpttwidgets.engine.terms import Parameter, layer_parameters

NATIVE: dict[str, Callable[..., Any]] = {
    "tanh": torch.rnn_tanh_cell,
    "relu": torch.rnn_relu_cell,
    "gru": torch.gru_cell,
    "lstm": torch.lstm_cell,
}


class _Call(NamedTuple):
    results: list[Tensor]  # with their graph, back to the leaves of the call before
    leaves: list[Tensor]  # what the loop got instead
    arguments: list[Tensor]  # for PyTorch's own cells: the input, then the state
    linked: list[bool] | None  # which parts of that state are the last results, if nothing else is


class CellCalls:
    """Cuts the graph after every call, so that each step can be differentiated on its own."""

    def __init__(
        self, module: nn.Module, own: Mapping[str, Tensor], copies: Mapping[str, Tensor]
    ) -> None:
        self.module, self.own, self.copies = module, own, copies
        if not self.own:
            raise ValueError(f"module must have parameters, and {type(module).__name__} has none")
        self.kind, self.dtype = _kind(module), next(module.parameters()).dtype
        self.calls: list[_Call] = []
        self.handed: list[Tensor] = []
        # For each node of the graph, the earliest call that it depends on.
        self._earliest: dict[Any, float] = {}
        self.initial: dict[int, Tensor] = {}

    @property
    def called(self) -> bool:
        return bool(self.calls)

    @contextmanager
    def watching(self) -> Iterator[None]:
        before = self.module.register_forward_pre_hook(self._start, with_kwargs=True)
        with before, self.module.register_forward_hook(self._see, with_kwargs=True), snapshots():
            yield

    def _start(self, _: nn.Module, args: Any, kwargs: Any) -> Any:
        """Find the initial state: what the first call got where the second gets the results."""
        if not self.calls:
            args, kwargs = tree_map_only(Tensor, _marked, (args, kwargs))
            self._first = dict(tree_leaves_with_path((args, kwargs)))
        elif len(self.calls) == 1 and not self.kind:
            for path, given in tree_leaves_with_path((args, kwargs)):
                for index, handed in enumerate(self.handed):
                    if given is handed and isinstance(self._first.get(path), Tensor):
                        self.initial[index] = self._first[path]
        return args, kwargs

    def _see(self, _: nn.Module, args: Any, kwargs: Any, output: Any) -> Any:
        arguments, linked = [], None
        if self.kind:
            given = dict(zip(("input", "hx"), args, strict=False)) | kwargs
            hx = given.get("hx")
            state = tree_leaves(
                tree_map_only(Tensor, torch.zeros_like, output) if hx is None else hx
            )
            arguments = [given["input"].clone(), *map(_marked, state)]
            self.initial = self.initial or dict(enumerate(arguments[1:]))
            linked = self._links(given["input"], state)
            # The same step written out, in which c lies on the way to h on every device.
            parts = CELLS[self.kind].step(*self._weights().sides(*arguments[:2]), (*arguments[1:],))
            output = parts if len(parts) > 1 else parts[0]

        distinct = _tensors(output)
        if self.calls and [t.shape for t in distinct] != [t.shape for t in self.calls[0].leaves]:
            raise NotImplementedError("the cell's results change their shape from call to call")
        if min(map(self._source, distinct), default=math.inf) < len(self.calls) - 1:
            raise NotImplementedError(
                f"call {len(self.calls)} of the cell depends on a call before the previous one, as "
                "with attention, a skip through time or one cell for two layers; "
                "only a chain of calls can be traced"
            )
        leaves = [tensor.detach().requires_grad_() for tensor in distinct]
        results = [t if t.requires_grad else t.detach().requires_grad_() for t in distinct]
        self.handed = [leaf.clone() for leaf in leaves]
        self._earliest |= dict.fromkeys((t.grad_fn for t in self.handed), len(self.calls))
        self.calls.append(_Call(results, leaves, arguments, linked))
        swaps = dict(zip(map(id, distinct), self.handed, strict=True))
        return tree_map_only(Tensor, lambda tensor: swaps.get(id(tensor), tensor), output)

    def _links(self, x: Tensor, state: Sequence[Tensor]) -> list[bool] | None:
        same = [i < len(self.handed) and p is self.handed[i] for i, p in enumerate(state)]
        linked = [is_same and not p._version for is_same, p in zip(same, state, strict=True)]
        others = [x, *(part for part, link in zip(state, linked, strict=True) if not link)]
        return linked if all(self._source(other) == math.inf for other in others) else None

    def _source(self, tensor: Tensor) -> float:
        """The earliest call that `tensor` depends on. Each node is looked at once in all."""
        known, pending = self._earliest, [tensor.grad_fn]
        known[None] = math.inf
        while pending:
            node = pending.pop()
            if node is None or node in known:
                continue
            parents = [parent for parent, _ in node.next_functions]
            if unknown := [parent for parent in parents if parent not in known]:
                pending += [node, *unknown]
            else:
                known[node] = min((known[parent] for parent in parents), default=math.inf)
        return known[tensor.grad_fn]

    def _weights(self) -> Weights:
        return Weights(*(getattr(self.module, field) for field in Weights._fields[:4]))

    def finish(self, loss: Tensor) -> Recording:
        first = self.calls[0].leaves
        if not first or (len(self.calls) == 1 and not self.kind):
            raise ValueError(
                "module must be a recurrent module, or a cell that is called once a step and "
                f"returns its state; this {type(self.module).__name__} is neither"
            )
        flat = [leaf for call in self.calls for leaf in call.leaves]
        at_leaves, direct = differentiate(loss, flat, self.own)
        entering = [self._series(at_leaves[i :: len(first)]) for i in range(len(first))]
        arguments = [argument for call in self.calls for argument in call.arguments]
        plain = all(call.linked is not None for call in self.calls)
        if self.kind and plain and not depends_on(arguments, self.own):
            return self._on_tape(self.kind, torch.cat(entering, -1), direct)
        return self._stepwise(entering, direct)

    def _series(self, tensors: Sequence[Tensor]) -> Tensor:
        """One tensor a step, as (T, B, n)."""
        first = self.calls[0].leaves[0]
        batch = len(first) if first.ndim > 1 else 1
        if batch > 1 and tensors[0].shape[:1] != (batch,):
            raise NotImplementedError("every result of the cell must have the batch as first axis")
        stacked = torch.stack([tensor.detach() for tensor in tensors]).to(
            working_dtype(first.dtype)
        )
        return stacked.reshape(len(tensors), batch, -1)

    def _on_tape(self, kind: str, entering: Tensor, direct: Any) -> Recording:
        inputs, *before = map(self._series, zip(*(c.arguments for c in self.calls), strict=True))
        after = tuple(map(self._series, zip(*(c.leaves for c in self.calls), strict=True)))
        weights = self._weights().copy(inputs.dtype)
        sides = weights.sides(inputs, before[0])
        tape = from_states(CELLS[kind], weights, inputs, sides, tuple(before), after)
        # The first state counts as linked, so that a Jacobian reaches it.
        linked = [[True] * len(before), *(call.linked or [] for call in self.calls[1:])]
        links = tape.like.new_tensor(linked).repeat_interleave(before[0].shape[-1], 1)[:, None]
        tape = replace(
            tape, links=links, cuts=tuple(k for k, ok in enumerate(linked) if not all(ok))
        )
        parameters = layer_parameters(tape, "", direct=direct)

        def replay() -> tuple[Tensor, Gradients]:
            with torch.inference_mode(False), torch.enable_grad():
                own = [w.clone().requires_grad_() for w in weights if w is not None]
                states: list[list[Tensor]] = [[part[0] for part in before]]
                for k, x in enumerate(inputs):
                    hx = [
                        s if ok else b[k]
                        for s, ok, b in zip(states[-1], linked[k], before, strict=True)
                    ]
                    states.append(_tensors(NATIVE[kind](x, hx if len(hx) > 1 else hx[0], *own)))
                series = torch.stack([torch.cat(state, -1) for state in states[1:]])
                found = torch.autograd.grad(series, own, entering)
            return series.detach()[..., tape.columns("h")], dict(
                zip(parameters, found, strict=True)
            )

        return Recording(Losses(Stack([tape]), entering), parameters, self.dtype, replay)

    def _stepwise(self, entering: Sequence[Tensor], direct: Any) -> Recording:
        # The state is those results that some later call reads.
        count = len(entering)
        reads = [
            [found is not None for found in gradients(call.results, previous.leaves)]
            for previous, call in zip(self.calls, self.calls[1:], strict=False)
        ]
        carried = [i for i in range(count) if self.kind or any(row[i] for row in reads)] or [0]
        order = [*carried, *(i for i in range(count) if i not in carried)]
        names = ["h", "c", *(f"s{i}" for i in range(2, count))]
        layer = Stepwise(
            name=type(self.module).__name__,
            after={
                name: self._series([call.leaves[i] for call in self.calls])
                for name, i in zip(names, carried, strict=False)
            },
            cuts=tuple(k for k, row in enumerate(reads, 1) if not all(row[i] for i in carried)),
            results=[[call.results[i] for i in order] for call in self.calls],
            leaves=[[call.leaves[i] for i in order] for call in self.calls],
            parameters=list(self.copies.values()),
            initial=[self.initial.get(i) for i in order],
        )
        parameters, start = {}, 0
        ones = layer.like.new_ones(layer.steps, 1, 1)
        for name, parameter in self.own.items():
            side = _columns(start, start := start + parameter.numel())
            parameters[name] = Parameter(parameter.shape, side, ones, direct[name])
        losses = Losses(Stack([layer]), torch.cat([entering[i] for i in order], -1))
        return Recording(losses, parameters, self.dtype)


def _marked(tensor: Tensor) -> Tensor:
    """A copy that autograd can tell from the original, and can differentiate by."""
    if not tensor.is_floating_point():
        return tensor
    return tensor.clone() if tensor.requires_grad else tensor.clone().requires_grad_().clone()


def _columns(start: int, stop: int) -> Callable[[Tensor], Tensor]:
    return lambda delta: delta[..., start:stop]


def _tensors(tree: Any) -> list[Tensor]:
    """The distinct floating-point tensors in a nest of tuples, lists and dicts."""
    found = [t for t in tree_leaves(tree) if isinstance(t, Tensor) and t.is_floating_point()]
    return list({id(tensor): tensor for tensor in found}.values())


def _kind(module: nn.Module) -> str | None:
    """The engine's name for one of PyTorch's own cells, if it is that and nothing more."""
    kinds: dict[Any, str] = {
        nn.RNNCell.forward: getattr(module, "nonlinearity", ""),
        nn.GRUCell.forward: "gru",
        nn.LSTMCell.forward: "lstm",
    }
    usual = set(dict(module.named_parameters())) <= set(Weights._fields)
    return kinds.get(type(module).forward) if usual and not module._forward_hooks else None
