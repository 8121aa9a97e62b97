"""Each question as a way to seed the sweep."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from bpttwidgets.engine.blocks import Block
from bpttwidgets.engine.layer import Step
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.stack import Stack
from bpttwidgets.engine.sweep import sweep, with_progress

# Two directions are swept for as many losses at a time as make this many state values.
BOTH_WAYS_VALUES = 1 << 23


class Losses:
    """A stack, and the gradient that enters it from outside at each step: ∂L_t/∂s_t."""

    def __init__(self, stack: Stack, entering: Tensor) -> None:
        self.stack = stack
        self.entering = Scaled.of(entering.to(stack.like.dtype))  # (T, rows, width)
        self.fed = entering.ne(0).any(-1)
        self._fed: list[bool] = self.fed.any(1).tolist()
        fed = [t for t, is_fed in enumerate(self._fed) if is_fed] or [0]
        self._first, self._last = fed[0], fed[-1]

    def totals(self) -> Scaled:
        """(T, rows, width): the total gradient of the state after each step."""
        return Scaled.cat([step.state for step in self.together()][::-1])

    def together(self, passes: Sequence[float] | None = None) -> Iterator[Step]:
        """One lane, fed at every step. What arrives at step k is first scaled by `passes[k]`."""
        if self.stack.directions == 2:
            state, delta = self.stack.both_ways(self.entering[None])
            steps = reversed(range(self.stack.steps))
            return (Step(k, state[:, k], delta[:, k], self.stack.zeros(0)) for k in steps)
        empty = self.stack.zeros(1)

        def enter(k: int, lanes: Scaled) -> Scaled:
            if passes and passes[k] != 1:
                lanes = lanes.holding(lanes.values * passes[k]) if passes[k] else empty
            return lanes + self.entering[k] if self._fed[k] else lanes

        return sweep(self.stack, empty, enter)

    def apart(self, window: int | None = None) -> Iterator[tuple[int, Step]]:
        """One lane for each loss, followed for `window` steps, with the lag of the first lane.

        Lanes are in order of lag. Steps outside the span of the losses get none, so a loss on
        the last step alone costs linear time.
        """
        reach = self.stack.steps if window is None else window

        def enter(k: int, lanes: Scaled) -> Scaled:
            if k >= self._first:
                return Scaled.cat([self.entering[k, None], lanes[:reach]])
            return lanes[: k + reach + 1 - self._first]

        for step in sweep(self.stack, self.stack.zeros(0), enter, self._last):
            lag = max(self._first - step.k, 0)
            yield lag, step
            if lag == reach and step.k <= self._first:
                return

    def by_border(self) -> Iterator[Step]:
        """Two lanes for each place where the sequence could be cut, as (borders, 2, B, width).

        At step k, border j lies just after step k + j. Its first lane holds the losses before
        it, which a cut there keeps, and its second the losses after it, which the cut drops.
        """
        empty = self.stack.zeros(1, 1)

        def enter(k: int, lanes: Scaled) -> Scaled:
            # The last border, at the end of the sequence, keeps everything that has come so far.
            arriving = lanes[-1:, :1] if len(lanes) else empty
            lanes = Scaled.cat([Scaled.cat([empty, arriving], 1), lanes])
            if self._fed[k]:
                lanes[:, 0] = lanes[:, 0] + self.entering[k]
            return lanes

        return sweep(self.stack, self.stack.zeros(0, 2), enter)

    def both_ways(self) -> Iterator[tuple[Block, Block]]:
        """With two directions: state gradients and δ at every step, for a few losses at a time."""
        steps = self.stack.steps
        count = max(1, BOTH_WAYS_VALUES // self.entering.values.numel())
        for start in with_progress(range(self._first, self._last + 1, count)):
            losses = slice(start, min(start + count, self._last + 1))
            if any(self._fed[losses]):
                at = torch.arange(losses.start, losses.stop, device=self.fed.device)
                entering = self.stack.zeros(len(at), steps)
                entering[at - start, at] = self.entering[losses]
                state, delta = self.stack.both_ways(entering)
                yield Block(slice(steps), losses, state), Block(slice(steps), losses, delta)
