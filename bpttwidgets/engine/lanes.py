"""Each question as a way to seed the sweep."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.sweep import Step, sweep
from bpttwidgets.engine.tape import Tape


class Losses:
    """A tape, and the gradient that enters it from outside at each step: ∂L_t/∂s_t."""

    def __init__(self, tape: Tape, entering: Tensor) -> None:
        self.tape = tape
        self.entering = Scaled.of(entering.to(tape.inputs.dtype))  # (T, B, width)
        self._fed: list[bool] = entering.flatten(1).ne(0).any(1).tolist()
        fed = [t for t, is_fed in enumerate(self._fed) if is_fed] or [0]
        self._first, self._last = fed[0], fed[-1]

    def _zeros(self, *lanes: int) -> Scaled:
        return Scaled.zeros(*lanes, self.tape.batch, self.tape.width, like=self.tape.inputs)

    def together(self, passes: Sequence[float] | None = None) -> Iterator[Step]:
        """One lane, fed at every step. What arrives at step k is first scaled by `passes[k]`."""
        empty = self._zeros(1)

        def enter(k: int, lanes: Scaled) -> Scaled:
            if passes and passes[k] != 1:
                lanes = lanes.holding(lanes.values * passes[k]) if passes[k] else empty
            return lanes + self.entering[k] if self._fed[k] else lanes

        return sweep(self.tape, empty, enter)

    def apart(self, window: int | None = None) -> Iterator[tuple[int, Step]]:
        """One lane for each loss, followed for `window` steps, with the lag of the first lane.

        Lanes are in order of lag. Steps outside the span of the losses get none, so a loss on
        the last step alone costs linear time.
        """
        reach = self.tape.steps if window is None else window

        def enter(k: int, lanes: Scaled) -> Scaled:
            if k >= self._first:
                return Scaled.cat([self.entering[k, None], lanes[:reach]])
            return lanes[: k + reach + 1 - self._first]

        for step in sweep(self.tape, self._zeros(0), enter, self._last):
            lag = max(self._first - step.k, 0)
            yield lag, step
            if lag == reach and step.k <= self._first:
                return

    def by_border(self) -> Iterator[Step]:
        """Two lanes for each place where the sequence could be cut, as (borders, 2, B, width).

        At step k, border j lies just after step k + j. Its first lane holds the losses before
        it, which a cut there keeps, and its second the losses after it, which the cut drops.
        """
        empty = self._zeros(1, 1)

        def enter(k: int, lanes: Scaled) -> Scaled:
            # The last border, at the end of the sequence, keeps everything that has come so far.
            arriving = lanes[-1:, :1] if len(lanes) else empty
            lanes = Scaled.cat([Scaled.cat([empty, arriving], 1), lanes])
            if self._fed[k]:
                lanes[:, 0] = lanes[:, 0] + self.entering[k]
            return lanes

        return sweep(self.tape, self._zeros(0, 2), enter)


def by_unit(tape: Tape, columns: slice) -> Iterator[Step]:
    """One lane for each unit in `columns` of the final state: the rows of a Jacobian."""
    identity = torch.eye(tape.width, dtype=tape.inputs.dtype, device=tape.inputs.device)
    return sweep(tape, Scaled.of(identity[columns, None]), lambda _, lanes: lanes)
