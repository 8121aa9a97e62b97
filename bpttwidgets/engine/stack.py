"""Layers on top of each other, and their two directions."""

from collections.abc import Sequence
from typing import cast

import torch
from torch.nn.functional import pad

from bpttwidgets.engine.layer import Layer, Step
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.tape import Tape


class Stack:
    """Layers in PyTorch's order: from the bottom up, and forward before reverse.

    A lane has a row for each sample of each layer, so each layer keeps exponents of its own, and
    to the sweep a stack is just a larger batch.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers, first = layers, layers[0]
        self.steps, self.batch, self.width = first.steps, first.batch, first.width
        self.like = first.like
        self.directions = 2 if layers[-1].reverse else 1
        self.depth = len(layers) // self.directions

    def rows(self, index: int) -> slice:
        return slice(index * self.batch, (index + 1) * self.batch)

    def zeros(self, *lanes: int) -> Scaled:
        return Scaled.zeros(*lanes, len(self.layers) * self.batch, self.width, like=self.like)

    def back(self, k: int, lanes: Scaled) -> Step:
        """Take lanes back through step k of a stack with one direction, top layer first."""
        if self.depth == 1:
            return self.layers[0].back(k, lanes)
        steps: list[Step] = []
        for index in reversed(range(self.depth)):
            own = lanes[..., self.rows(index), :]
            if steps:
                above = cast(Tape, self.layers[index + 1])
                own = own + self._as_h(above.to_input(steps[0].delta, k))
            steps.insert(0, self.layers[index].back(k, own))
        _, *parts = zip(*steps, strict=True)
        return Step(k, *(Scaled.cat(part, -2) for part in parts))

    def both_ways(self, entering: Scaled) -> tuple[Scaled, Scaled]:
        """The state gradients and δ of two directions, for lanes fed with (lanes, T, rows, width).

        Each layer has to finish before the one below it can start, so all steps are held.
        """
        states: list[Scaled] = []
        deltas: list[Scaled] = []
        size = self.like.shape[-1]
        for index in reversed(range(len(self.layers))):
            layer, fed = self.layers[index], entering[..., self.rows(index), :]
            own = slice(size, None) if layer.reverse else slice(size)
            for above in range(index // 2 * 2 + 2, min(index // 2 * 2 + 4, len(self.layers))):
                tape = cast(Tape, self.layers[above])
                passed = tape.to_input(deltas[above - index - 1], slice(None))
                fed = fed + self._as_h(passed.holding(passed.values[..., own]))

            order = slice(None, None, 1 if layer.reverse else -1)
            lanes = Scaled.zeros(len(entering), self.batch, self.width, like=self.like)
            steps = []
            for k in range(self.steps)[order]:
                steps.append(layer.back(k, lanes + fed[:, k]))
                lanes = steps[-1].earlier
            states.insert(0, Scaled.stack([step.state for step in steps[order]], 1))
            deltas.insert(0, Scaled.stack([step.delta for step in steps[order]], 1))
        return Scaled.cat(states, -2), Scaled.cat(deltas, -2)

    def _as_h(self, gradient: Scaled) -> Scaled:
        values: torch.Tensor = pad(gradient.values, (0, self.width - gradient.values.shape[-1]))
        return gradient.holding(values).normalised()
