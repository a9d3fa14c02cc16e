# compiled
"""Heap operations, carried in a `Batch` in place of accesses.

Its address is a *slot*: a small number that stands for a block while it lives, and is then used
again. Above the slot, an ALLOC from a trace has its line there. Its size is the request, and its
kind one of those below.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

ALLOC: Final = 0
FREE: Final = 1
REALLOC: Final = 2
FAILED_THEN: Final = 3  # a request that failed when it was recorded
FILL: Final = 4  # write the block's first `size` bytes
VISIT: Final = 5  # read its first byte
KIND: Final = 7

LINE_SHIFT: Final = 32
SLOT: Final = (1 << LINE_SHIFT) - 1

MAX_REQUEST: Final = (1 << 39) - 1  # larger ones are cut to this
FEW_BLOCKS: Final = 16_384  # speed: these stay in the host's caches, with no reading ahead


@final
class Slots:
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
