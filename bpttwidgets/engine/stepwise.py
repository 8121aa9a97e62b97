"""A layer whose steps only autograd can differentiate: a user's own cell, or code between calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from bpttwidgets.engine.layer import Layer, Step
from bpttwidgets.engine.scaled import Scaled


@dataclass(frozen=True, kw_only=True)
class Stepwise(Layer):
    """Each step has a graph of its own, from the leaves that stand for the previous step's results.

    A lane holds the gradient of the state, then that of any other result of the cell. Its δ is the
    gradient of all the parameters, as one row for the whole batch.
    """

    results: Sequence[Sequence[Tensor]]
    leaves: Sequence[Sequence[Tensor]]
    parameters: Sequence[Tensor]
    initial: Sequence[Tensor | None]  # what the first step got for each result, if that is known

    @property
    def width(self) -> int:
        return sum(result.numel() for result in self.results[0]) // self.batch

    def back(self, k: int, lanes: Scaled) -> Step:
        # The user's code may mix samples, so they share one exponent here.
        top = lanes.exponent.amax(-2, keepdim=True)
        results = self.results[k]
        parts = lanes.at(top).split([result.numel() // self.batch for result in results], -1)
        seeds = [
            part.reshape(-1, *result.shape).to(result.dtype)
            for part, result in zip(parts, results, strict=True)
        ]
        previous = self.leaves[k - 1]
        if k == 0:
            # The last step's leaves stand in for the unknown, and get zeros.
            previous = [
                a if a is not None else b for a, b in zip(self.initial, previous, strict=True)
            ]
        groups = (results, previous, self.parameters)
        found = iter(_batched_gradients(results, [t for group in groups for t in group], seeds))

        def gather(group: Sequence[Tensor], rows: int) -> Scaled:
            shape = (*top.shape[:-2], rows, -1)
            parts = [next(found).reshape(shape) for _ in group]
            values = torch.cat(parts, -1).to(top.dtype)
            return Scaled(values, top.expand(*shape[:-1], 1))

        state, earlier = gather(results, self.batch), gather(results, self.batch)
        if k == 0 and any(part is None for part in self.initial[: len(self.after)]):
            earlier.values.fill_(torch.nan)
        return Step(k, state, gather(self.parameters, 1), earlier.normalised())


def _batched_gradients(
    outputs: Sequence[Tensor], inputs: Sequence[Tensor], seeds: Sequence[Tensor]
) -> list[Tensor]:
    lanes = len(seeds[0])
    seeds = seeds if lanes > 1 else [seed[0] for seed in seeds]
    found = torch.autograd.grad(
        outputs, inputs, seeds, retain_graph=True, allow_unused=True, is_grads_batched=lanes > 1
    )
    return [
        tensor.new_zeros(lanes, *tensor.shape) if gradient is None else gradient
        for tensor, gradient in zip(inputs, found, strict=True)
    ]
