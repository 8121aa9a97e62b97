"""The backward pass: a linear recurrence over the tape, the same for every cell.

It advances any number of *lanes* at once. A lane is the gradient of the state, (B, width). What
the lanes mean is up to the `Enter` rule, which opens, feeds and cuts them: see `lanes.py`.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import torch

from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.tape import Tape

# Given a step and the lanes that arrive from the step after it, the lanes that go through it.
Enter = Callable[[int, Scaled], Scaled]


class Step(NamedTuple):
    k: int
    state: Scaled  # the gradient of the state after step k, (lanes, B, width)
    delta: Scaled  # the gradient of step k's pre-activations
    earlier: Scaled  # what step k passes to the state before it


def sweep(tape: Tape, lanes: Scaled, enter: Enter, last: int | None = None) -> Iterator[Step]:
    """Carry `lanes` from step `last` down to step 0. Nothing here waits for the device."""
    gates = tape.weight_hh.shape[0]
    local = list(zip(*tape.local, strict=True))
    for k in range(tape.steps - 1 if last is None else last, -1, -1):
        lanes = enter(k, lanes)
        back = tape.cell.back(local[k], lanes.values)
        values = back.delta[..., :gates] @ tape.weight_hh
        if back.to_h is not None:
            values += back.to_h
        if back.to_rest is not None:
            values = torch.cat((values, back.to_rest), -1)
        earlier = lanes.holding(values).normalised()
        yield Step(k, lanes.holding(back.state), lanes.holding(back.delta), earlier)
        lanes = earlier
