"""Check the engine against PyTorch, on the user's own call."""

from typing import NamedTuple

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Entry
from bpttwidgets.engine.capture.recording import Recording
from bpttwidgets.engine.terms import sum_terms


class Agreement(NamedTuple):
    """The engine's distance from PyTorch's own operation and autograd, relative to their size."""

    output: float
    gradients: float


def agreement(recording: Recording) -> Agreement | None:
    if recording.replay is None:
        return None
    output, expected = recording.replay()
    stack = recording.losses.stack
    top = stack.layers[-stack.directions :]
    outputs = [one.after["h"] * (True if one.valid is None else one.valid) for one in top]
    deltas = (Entry(step.k, 0, step.delta) for step in recording.losses.together())
    sums = sum_terms(recording.parameters, deltas, 1)
    ours = torch.cat([row.plain(torch.float64)[0] for row in sums.values()])
    theirs = torch.cat([expected[name].flatten() for name in sums])
    return Agreement(_distance(torch.cat(outputs, -1), output), _distance(ours, theirs))


def _distance(ours: Tensor, theirs: Tensor) -> float:
    gap = (ours.double() - theirs).abs().max()
    return (gap / theirs.abs().max()).item() if gap else 0.0
