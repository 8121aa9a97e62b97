"""Backpropagation through time on one unit, a step at a time."""

from typing import Any, ClassVar

import torch

from bpttwidgets.engine.cells import CELLS
from bpttwidgets.engine.lanes import Losses
from bpttwidgets.engine.stack import Stack
from bpttwidgets.engine.tape import Weights, record
from bpttwidgets.widgets.embed import bundle
from bpttwidgets.widgets.figure import Figure
from bpttwidgets.widgets.traits import Choice, Number, Whole

MAX_STEPS = 6


class UnrollWidget(Figure):
    """Step forward and back through h ← f(w·h + 1), beside a chain with a w for each layer."""

    kind = "unroll"
    _esm = bundle(kind)

    stage = Whole(
        0, 0, 2 * MAX_STEPS, help="Moves made: T forward, then T backward.", view_only=True
    )
    weight = Number(0.5, -1.5, 1.5, help="w.")
    steps = Whole(4, 1, MAX_STEPS, help="T.")
    losses = Choice("many-to-one", "many-to-many", help="L = h_T, or L = Σ h_t.")
    activation = Choice("relu", "tanh", help="The function f.")

    scenes: ClassVar = {
        "By hand": {},
        "Forward done": {"stage": 4},
        "Many-to-one": {"stage": 8},
        "Many-to-many": {"stage": 8, "losses": "many-to-many"},
        "Growing": {"stage": 8, "weight": 1.5},
        "Saturated": {"stage": 8, "weight": 1.5, "activation": "tanh"},
    }

    def _compute(self) -> dict[str, Any]:
        ones = torch.ones(self.steps, 1, 1, dtype=torch.float64, device=self.device)
        tape = record(CELLS[self.activation], Weights(ones[0], self.weight * ones[0]), ones)
        entering = ones.clone()
        if self.losses == "many-to-one":
            entering[:-1] = 0

        h = torch.cat((tape.before[0][:1], tape.after["h"])).flatten()
        reaching, terms = ones.new_zeros(2, self.steps, self.steps)  # each by (t, k)
        for lag, step in Losses(Stack([tape]), entering).apart():
            losses = slice(step.k + lag, None)
            reaching[losses, step.k] = step.state.plain(torch.float64).flatten()
            terms[losses, step.k] = step.delta.plain(torch.float64).flatten() * h[step.k]
        slopes = tape.local[0].flatten()
        return {"h": h, "slopes": slopes, "dh": reaching.sum(0), "terms": terms.flatten()}
