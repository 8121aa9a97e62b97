"""`trace` and `Trace`: the engine's public face."""

import math
from collections.abc import Callable, Iterable
from functools import wraps
from numbers import Integral
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import torch
from torch import Tensor, nn

from bpttwidgets.engine import jacobian, truncation
from bpttwidgets.engine.blocks import Block, Entry, blocks
from bpttwidgets.engine.capture import capture
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.limits import check_paired, check_truncation
from bpttwidgets.engine.modules import find_module
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.terms import Parameters, term_norms
from bpttwidgets.engine.truncation import SCHEMES, SMALLEST_WINDOW, Scheme, Truncation

P = ParamSpec("P")
R = TypeVar("R")


def trace(
    model: nn.Module,
    *inputs: Any,
    loss: Callable[[Any], Tensor],
    module: str | nn.Module | None = None,
) -> "Trace":
    """Run `model(*inputs)` once, and record how the gradient of `loss` travels back in time.

    Args:
        model: A one-layer `nn.RNN`, `nn.GRU` or `nn.LSTM`, or a module that holds one.
        *inputs: The model's arguments.
        loss: Takes whatever the model returns, and gives a scalar.
        module: The recurrent module to trace, by name or instance, where there are several.

    The model's weights, gradients, buffers and mode, and the random state, stay as they are.
    """
    if not callable(loss):
        raise TypeError(
            "loss must be a function of the model's output, such as "
            f"loss=lambda output: output[0].sum(), not {type(loss).__name__}"
        )
    recurrent = find_module(model, module)
    return Trace(*capture(model, inputs, loss, recurrent), dtype=recurrent.all_weights[0][0].dtype)


def _full_precision(
    method: Callable[Concatenate["Trace", P], R],
) -> Callable[Concatenate["Trace", P], R]:
    """Shield a method from an autocast region that the caller is in."""

    @wraps(method)
    def shielded(self: "Trace", /, *args: P.args, **kwargs: P.kwargs) -> R:
        with torch.autocast(self.device.type, enabled=False):
            return method(self, *args, **kwargs)

    return shielded


class Trace:
    """A snapshot of one forward pass, which answers questions about its backward pass.

    Results are tensors on the model's device, time first, with steps counted from 0. Magnitudes
    are log10 in float64, so they are right far outside the range of the model's own floats.
    L_t is the part of the loss whose gradient enters the recurrent module at step t.
    """

    def __init__(self, losses: Losses, parameters: Parameters, dtype: torch.dtype) -> None:
        self._losses, self._tape, self._parameters = losses, losses.tape, parameters
        self.cell = self._tape.cell.name
        self.states = self._tape.cell.states
        self.steps, self.batch, self.hidden = self._tape.steps, self._tape.batch, self._tape.hidden
        self.device, self.dtype = self._tape.inputs.device, dtype
        self.parameter_count = sum(parameter.shape.numel() for parameter in parameters.values())

    def __repr__(self) -> str:
        return (
            f"<Trace: {self.cell}, T={self.steps} steps, B={self.batch} sequences, "
            f"H={self.hidden} units, {str(self.dtype).removeprefix('torch.')} on {self.device}>"
        )

    @_full_precision
    def gradients(
        self,
        window: int | None = None,
        scheme: Scheme | Literal["randomised"] = "sliding",
        *,
        generator: torch.Generator | None = None,
    ) -> dict[str, Tensor]:
        """The loss's gradient, keyed like the recurrent module's `named_parameters()`.

        With a `window` K it is truncated. "sliding" keeps the terms with t − k ≤ K, and "chunked"
        detaches the state every K steps. "randomised" detaches it after each step with probability
        1/K, drawn from `generator`, and scales up what passes, so that it is right on average.
        """
        _check_scheme(scheme, SMALLEST_WINDOW)
        if window is not None:
            window = _whole("window", window, SMALLEST_WINDOW[scheme])
        rows = truncation.gradient(self._losses, self._parameters, window, scheme, generator)
        return {
            name: row.plain(self.dtype).view(self._parameters[name].shape)
            for name, row in rows.items()
        }

    @_full_precision
    def state_gradients(
        self, *, layer: int = -1, reverse: bool = False, state: str = "h"
    ) -> Tensor:
        """(T, B, H): the total dL/dh_k, or dL/dc_k with its path through h_k."""
        return self._totals(self._columns(layer, reverse, state)).plain(self.dtype)

    @_full_precision
    def profile(self, *, layer: int = -1, reverse: bool = False, state: str = "h") -> Tensor:
        """(T,): log10 of the norm of `state_gradients` over batch and units; -inf for a zero."""
        return _batch_norms(self._totals(self._columns(layer, reverse, state))).log10()

    @_full_precision
    def flow(self, *, layer: int = -1, reverse: bool = False, state: str = "h") -> Tensor:
        """(T, T): entry [t, k] is log10 ‖dL_t/dh_k‖, and -inf where k > t."""
        columns = self._columns(layer, reverse, state)
        check_paired("flow", self.steps)
        entries = (
            Entry(step.k, lag, step.state.holding(step.state.values[..., columns]))
            for lag, step in self._losses.apart()
        )
        return self._triangle(entries, lambda block: _batch_norms(block.rows))

    @_full_precision
    def contributions(self, name: str | None = None) -> Tensor:
        """(T, T): log10 of the norm of the term that L_t gives to a parameter's use at step k.

        Without a `name`, the norm is over all the recurrent parameters together.
        """
        if name is not None and name not in self._parameters:
            raise ValueError(f"name must be one of {list(self._parameters)}, not {name!r}")
        check_paired("contributions", self.steps)
        chosen = self._parameters.values() if name is None else [self._parameters[name]]
        entries = (Entry(step.k, lag, step.delta) for lag, step in self._losses.apart())
        return self._triangle(entries, lambda block: term_norms(chosen, block))

    @_full_precision
    def jacobian_norms(self, sample: int = 0) -> Tensor:
        """(T + 1,): entry n is log10 ‖∂s_T/∂s_(T−n)‖₂ in one sequence; s is h, or (h, c)."""
        sample = _whole("sample", sample, -self.batch, self.batch - 1)
        return jacobian.state_norms(self._tape.sample(sample))

    @_full_precision
    def truncation(self, scheme: Scheme = "sliding") -> Truncation:
        """The error and the cosine of the truncated gradient against the full one, for every K."""
        _check_scheme(scheme, SCHEMES)
        check_truncation(scheme, self.steps, self.parameter_count)
        return truncation.compare(self._losses, self._parameters, scheme)

    def _columns(self, layer: int, reverse: bool, state: str) -> slice:
        _whole("layer", layer, -1, 0)
        if reverse:
            raise ValueError("reverse must be False: the traced module has one direction")
        return self._tape.columns(state)

    def _totals(self, columns: slice) -> Scaled:
        states = Scaled.cat([step.state for step in self._losses.together()][::-1])
        return states.holding(states.values[..., columns])

    def _triangle(self, by_lag: Iterable[Entry], measure: Callable[[Block], Scaled]) -> Tensor:
        """Measure each (lag, k), and lay the results out by (t, k)."""
        steps = self.steps
        # Twice the rows, so that a skewed view, in which row `lag` is a diagonal, stays inside.
        table = torch.full((2 * steps, steps), -math.inf, dtype=torch.float64, device=self.device)
        diagonals = table.as_strided((steps, steps), (steps, steps + 1))
        for block in blocks(by_lag, steps):
            diagonals[block.slots, block.steps] = measure(block).log10()
        return table[:steps].clone()


def _batch_norms(rows: Scaled) -> Scaled:
    return rows.norm().merged().norm()


def _check_scheme(scheme: str, schemes: Iterable[str]) -> None:
    if scheme not in schemes:
        raise ValueError(f"scheme must be {' or '.join(map(repr, schemes))}, not {scheme!r}")


def _whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    number = value.item() if isinstance(value, Tensor) and value.numel() == 1 else value
    if (
        isinstance(number, bool)
        or not isinstance(number, Integral)
        or not low <= int(number) <= high
    ):
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}")
    return int(number)
