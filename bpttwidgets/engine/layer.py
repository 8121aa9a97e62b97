"""One direction of one recurrent layer, as the sweep sees it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

from torch import Tensor

from bpttwidgets.engine.scaled import Scaled


class Step(NamedTuple):
    k: int
    state: Scaled  # the gradient of the state after step k, (lanes, rows, width)
    delta: Scaled  # what the parameters' terms are made from
    earlier: Scaled  # what step k passes to the state before it


@dataclass(frozen=True, kw_only=True)
class Layer(ABC):
    """Tensors are indexed by position in the sequence, whichever way the layer reads it."""

    name: str
    after: dict[str, Tensor]  # each part of the state after each step, (T, B, n)
    inputs: Tensor | None = None  # (T, B, I)
    valid: Tensor | None = None  # (T, B, 1): False on the padding of a packed batch
    reverse: bool = False
    cuts: tuple[int, ...] = ()  # the steps that start from a state that is detached, or part is

    @abstractmethod
    def back(self, k: int, lanes: Scaled) -> Step:
        """Take the gradient of the state after step k back through that step."""

    @abstractmethod
    def gates(self) -> dict[str, Tensor]:
        """(T, B, H) for each gate that is known."""

    @property
    def like(self) -> Tensor:
        """A tensor with the dtype and device that the sweep works in."""
        return self.after["h"]

    @property
    def steps(self) -> int:
        return self.like.shape[0]

    @property
    def batch(self) -> int:
        return self.like.shape[1]

    @property
    def state_size(self) -> int:
        return sum(part.shape[-1] for part in self.after.values())

    @property
    def width(self) -> int:
        """The size of one sample's row of a lane."""
        return self.state_size

    def columns(self, state: str) -> slice:
        """Where the part called `state` lies in a lane."""
        start = 0
        for name, part in self.after.items():
            if name == state:
                return slice(start, start + part.shape[-1])
            start += part.shape[-1]
        choices = " or ".join(map(repr, self.after))
        raise ValueError(f"state must be {choices} for this {self.name}, not {state!r}")
