"""The backward pass: a linear recurrence over the tape, the same for every cell.

It advances any number of *lanes* at once. A lane is the gradient of the state, (rows, width). What
the lanes mean is up to the `Enter` rule, which opens, feeds and cuts them: see `lanes.py`.
"""

from collections.abc import Callable, Iterable, Iterator

from tqdm import tqdm

from bpttwidgets.engine.layer import Step
from bpttwidgets.engine.scaled import Scaled
from bpttwidgets.engine.stack import Stack

# Given a step and the lanes that arrive from the step after it, the lanes that go through it.
Enter = Callable[[int, Scaled], Scaled]

# Seconds before a sweep shows its progress.
PATIENCE = 3


def with_progress(items: range) -> Iterable[int]:
    return tqdm(items, desc="Going back in time", unit="step", delay=PATIENCE, leave=False)


def sweep(stack: Stack, lanes: Scaled, enter: Enter, last: int | None = None) -> Iterator[Step]:
    """Carry `lanes` from step `last` down to step 0. Nothing here waits for the device."""
    for k in with_progress(range(stack.steps - 1 if last is None else last, -1, -1)):
        step = stack.back(k, enter(k, lanes))
        yield step
        lanes = step.earlier
