"""Truncated gradients: for one window, and compared with the full gradient for every window."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Entry
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.terms import Parameters, sum_terms

# The schemes that have one gradient for each K.
Scheme = Literal["sliding", "chunked"]
SCHEMES: tuple[Scheme, ...] = get_args(Scheme)
SMALLEST_WINDOW = {"sliding": 0, "chunked": 1, "randomised": 2}

# Gradients are compared in strips of about this many values, to bound the temporaries.
STRIP = 1 << 20


class Truncation(NamedTuple):
    """How the truncated gradient g_K compares with the full gradient g, for every K."""

    window: Tensor
    """K: 0 to T − 1 when sliding, and 1 to T when chunked."""
    error: Tensor
    """‖g_K − g‖ / ‖g‖, over all the recurrent parameters together."""
    cosine: Tensor
    """The cosine of the angle between g_K and g; NaN where either is zero."""

    def enough(self, tolerance: float) -> int:
        """The smallest K from which on the error is at most `tolerance`."""
        if not tolerance >= 0:
            raise ValueError(f"tolerance must be a number of at least 0, not {tolerance!r}")
        if self.error.isnan().any():
            raise ValueError("the gradient holds NaN or infinity, so no window has an error")
        return int(self.window[(self.error > tolerance).flip(0).cummax(0).values.sum()])


def cuts(steps: int, window: int, scheme: str, generator: torch.Generator | None) -> list[float]:
    """The factor on the gradient that arrives at each step from the next."""
    if scheme == "chunked":
        return [float((k + 1) % window != 0) for k in range(steps)]
    # What survives a cut of probability 1/K is scaled up, so that each factor has a mean of 1.
    draws = torch.rand(steps, generator=generator, device=generator.device if generator else "cpu")
    return [window / (window - 1) * (draw >= 1 / window) for draw in draws.tolist()]


def gradient(
    losses: Losses,
    parameters: Parameters,
    window: int | None,
    scheme: str,
    generator: torch.Generator | None,
) -> dict[str, Scaled]:
    """Each parameter's gradient as one row, truncated unless `window` is None."""
    steps = losses.stack.steps
    if window is None or (scheme == "sliding" and window >= steps - 1):
        deltas = (Entry(step.k, 0, step.delta) for step in losses.together())
    elif scheme == "sliding":
        deltas = (Entry(step.k, 0, step.delta.sum()) for _, step in losses.apart(window))
    else:
        passes = cuts(steps, window, scheme, generator)
        deltas = (Entry(step.k, 0, step.delta) for step in losses.together(passes))
    sums = sum_terms(parameters, deltas, 1)
    return {name: parameters[name].with_direct(row) for name, row in sums.items()}


def compare(losses: Losses, parameters: Parameters, scheme: Scheme) -> Truncation:
    """Every window from one sweep.

    The dropped part is summed on its own rather than found as g − g_K, so that an error of
    1e-30 is as accurate as one of 0.1.
    """
    steps = losses.stack.steps
    window = torch.arange(steps, device=losses.stack.like.device) + SMALLEST_WINDOW[scheme]
    if scheme == "sliding":
        by_lag = (Entry(step.k, lag, step.delta) for lag, step in losses.apart())
        sums, split = sum_terms(parameters, by_lag, steps), _split_lags
    else:
        sums, split = sum_terms(parameters, _by_chunk(losses, window), 2 * steps), _split_pairs

    # Sum |kept|², |dropped|² and kept·full over strips of every parameter.
    squares = []
    width = max(1, STRIP // steps)
    for name, rows in sums.items():
        for start in range(0, rows.values.shape[1], width):
            columns = slice(start, start + width)
            kept, dropped = split(rows.holding(rows.values[:, columns]).double().normalised())
            kept = parameters[name].with_direct(kept, columns).normalised()
            pairs = [(kept, kept), (dropped, dropped), (kept, kept[-1:])]
            squares.append(Scaled.cat([_dot(*pair)[None, None] for pair in pairs], 1))
    total = Scaled.cat(squares).sum()[0]

    kept_norm, dropped_norm = total[0].log10() / 2, total[1].log10() / 2
    full_norm, dot = kept_norm[-1], total[2]
    error = torch.where(dropped_norm.isneginf(), 0.0, 10 ** (dropped_norm - full_norm))
    size = 10 ** (dot.holding(dot.values.abs()).log10() - kept_norm - full_norm)
    return Truncation(window, error, dot.values[:, 0].sign() * size.clamp(max=1))


def _dot(left: Scaled, right: Scaled) -> Scaled:
    products = (left.values * right.values).sum(-1, keepdim=True)
    return Scaled(products, left.exponent + right.exponent).normalised()


def _split_lags(rows: Scaled) -> tuple[Scaled, Scaled]:
    """A sliding window keeps the lags up to K, and drops the rest."""
    nothing = Scaled.zeros(1, rows.values.shape[1], like=rows.values)
    return rows.cumsum(), Scaled.cat([rows[1:], nothing]).flip().cumsum().flip()


def _by_chunk(losses: Losses, window: Tensor) -> Iterator[Entry]:
    """For every K, the kept and the dropped δ: those of the border that ends step k's chunk."""
    for step in losses.by_border():
        border = (window - 1 - step.k % window).clamp(max=len(step.delta) - 1)
        yield Entry(step.k, 0, step.delta[border].flatten(0, 1))


def _split_pairs(rows: Scaled) -> tuple[Scaled, Scaled]:
    return rows[0::2], rows[1::2]
