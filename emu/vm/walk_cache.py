# compiled
"""A core's cache of upper page-table entries, which lets a walk start below the root."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.vm.page_table import PageTable
from emu.vm.wheels import Wheels


@final
class WalkCache:
    """Fully associative, with LRU replacement.

    An upper entry is known by the serial number of the table that it points to. No other table
    ever gets that number, so freeing a table leaves nothing stale.
    """

    def __init__(self, n_entries: i64) -> None:
        self.serials = vec[i64]([ABSENT] * n_entries)  # by slot
        self.slots = IntMap()
        self.order = Wheels()
        self.n_used: i64 = 0
        self.n_hits: i64 = 0

    def shorten(self, table: PageTable, page: i64, n_reads: i64) -> i64:
        """Of a walk of `n_reads` entries, return how many must come from memory."""
        start = n_reads - 1
        while start > 0:
            slot = self.slots.get(table.serial(start, page))
            if slot != ABSENT:
                self.order.refresh(0, slot)
                self.n_hits += 1
                break
            start -= 1
        for level in range(start + 1, n_reads):
            self._fill(table.serial(level, page))
        return n_reads - start

    def flush(self) -> None:
        self.slots = IntMap()
        self.order = Wheels()
        self.n_used = 0

    def _fill(self, serial: i64) -> None:
        slot = self.n_used
        if slot < len(self.serials):
            self.n_used += 1
            self.order.add(0, slot)
        else:
            slot = self.order.hands[0]
            self.order.pass_over(0, slot)
            self.slots.remove(self.serials[slot])
        self.serials[slot] = serial
        self.slots.put(serial, slot)
