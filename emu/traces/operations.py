# compiled
"""A heap operation, a batch of them, and a stream of batches.

An operation names its block by a *slot*: a small number that stands for the block while it lives,
and is then used again.
"""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i64, mypyc_attr

ALLOC: Final = 0
FREE: Final = 1
REALLOC: Final = 2
FAILED_THEN: Final = 3  # a request that failed when it was recorded
FILL: Final = 4  # write the block's first `size` bytes
VISIT: Final = 5  # read its first byte

MAX_REQUEST: Final = (1 << 59) - 1  # larger ones are cut to this


@final
class Operations:
    """Operations in order. Those from `position` up to `count` are still to be made."""

    def __init__(self) -> None:
        self.kinds = vec[i64]([0] * 8)
        self.slots = vec[i64]([0] * 8)
        self.sizes = vec[i64]([0] * 8)
        self.lines = vec[i64]([0] * 8)  # of the trace, or 0
        self.position: i64 = 0
        self.count: i64 = 0

    def add(self, kind: i64, slot: i64, size: i64, line: i64) -> None:
        i = self.count
        if i == len(self.kinds):
            self._grow()
        self.kinds[i] = kind
        self.slots[i] = slot
        self.sizes[i] = size
        self.lines[i] = line
        self.count = i + 1

    def clear(self) -> None:
        self.position = 0
        self.count = 0

    def _grow(self) -> None:
        self.kinds = extend(self.kinds, self.kinds[:])
        self.slots = extend(self.slots, self.slots[:])
        self.sizes = extend(self.sizes, self.sizes[:])
        self.lines = extend(self.lines, self.lines[:])


@mypyc_attr(allow_interpreted_subclasses=True)
class OperationSource:
    """A stream of heap operations: an allocation trace, or generated ones."""

    def fill(self, batch: Operations) -> bool:
        """Put the next operations in an empty batch. False when none will follow these."""
        raise NotImplementedError

    def close(self) -> None:
        """Called once, whether or not the stream was read to its end."""


@final
class Slots:
    """Gives out the slot that was last given back, or else the next new one."""

    def __init__(self) -> None:
        self.spare = vec[i64]()
        self.n_spare: i64 = 0
        self.n_made: i64 = 0

    def take(self) -> i64:
        if self.n_spare > 0:
            self.n_spare -= 1
            return self.spare[self.n_spare]
        self.spare = append(self.spare, 0)
        self.n_made += 1
        return self.n_made - 1

    def give_back(self, slot: i64) -> None:
        self.spare[self.n_spare] = slot
        self.n_spare += 1
