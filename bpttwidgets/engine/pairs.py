"""Tables with an entry for each loss t and each step k."""

import math
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Block, Entry, blocks
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.scaled import Scaled


def by_pair(
    losses: Losses,
    of: Literal["state", "delta"],
    measure: Callable[[Block], Scaled],
    where: tuple[slice, slice] = (slice(None), slice(None)),
) -> Tensor:
    """log10 of `measure` on each loss's state gradient or δ at each step, by (t, k)."""
    steps, device = losses.stack.steps, losses.stack.like.device
    # Twice the rows, so that a skewed view, in which row `lag` is a diagonal, stays inside.
    table = torch.full((2 * steps, steps), -math.inf, dtype=torch.float64, device=device)
    if losses.stack.directions == 2:
        for state, delta in losses.both_ways():
            block = state if of == "state" else delta
            table[block.slots] = measure(block._replace(rows=block.rows.part(*where))).log10()
    else:
        diagonals = table.as_strided((steps, steps), (steps, steps + 1))
        by_lag = (Entry(s.k, lag, getattr(s, of).part(*where)) for lag, s in losses.apart())
        for block in blocks(by_lag, steps):
            diagonals[block.slots, block.steps] = measure(block).log10()
    return table[:steps].clone()
