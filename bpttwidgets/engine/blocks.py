"""Gather the sweep's steps into blocks, so that what is done with them is a few large products."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from bpttwidgets.engine.scaled import Scaled

# A block aims at this many values, but has enough rows (steps × samples) for an efficient product.
VALUES = 1 << 21
ROWS = 64
# ... unless that would take more than this many.
MOST_VALUES = 1 << 26


class Entry(NamedTuple):
    """Step k's rows for a run of *slots*: the lags, windows or units that results are kept by."""

    k: int
    first_slot: int
    rows: Scaled  # (slots, B, n)


class Block(NamedTuple):
    steps: slice
    slots: slice
    rows: Scaled  # (slots, steps, B, n) in time order, zero where an entry had no such slot


def blocks(entries: Iterable[Entry], slots: int) -> Iterator[Block]:
    """Group entries, which come for consecutive steps and last step first."""
    remaining = iter(entries)
    for head in remaining:
        _, batch, width = head.rows.values.shape
        each = slots * batch * width
        size = max(1, min(max(-(-ROWS // batch), VALUES // each), MOST_VALUES // each))
        group = [head, *islice(remaining, size - 1)]
        start = group[-1].k
        low = min(entry.first_slot for entry in group)
        high = max(entry.first_slot + len(entry.rows) for entry in group)
        if all(len(entry.rows) == high - low for entry in group):
            rows = Scaled.stack([entry.rows for entry in reversed(group)], 1)
        else:
            rows = Scaled.zeros(high - low, len(group), batch, width, like=head.rows.values)
            for k, first, part in group:
                rows[first - low : first - low + len(part), k - start] = part
        yield Block(slice(start, head.k + 1), slice(low, high), rows)
