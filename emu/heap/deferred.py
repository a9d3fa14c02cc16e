# compiled
"""An allocator's accesses in four bytes each, for a step that makes millions."""

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i64, u32, u64

from emu.vm.access import BATCH, INCIDENTAL, READ, WRITE, Batch, Source


@final
class DeferredAccesses(Source):
    """Reads and writes of words. The thread makes them after the step's other accesses."""

    def __init__(self, address: u64) -> None:
        self.address = address  # of offset 0
        self.packed = vec[u32]()  # an offset that is a multiple of 4, and READ or WRITE
        self.position: i64 = 0

    def add(self, offset: i64, kind: i64) -> None:
        self.packed = append(self.packed, u32(offset & -4 | kind))

    def fill(self, batch: Batch) -> bool:
        end = min(self.position + BATCH, len(self.packed))
        for i in range(self.position, end):
            word = i64(self.packed[i])
            batch.add(self.address + u64(word & -4), 4, word & (READ | WRITE) | INCIDENTAL)
        self.position = end
        return end < len(self.packed)
