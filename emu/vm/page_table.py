# compiled
"""A multi-level page table, whose tables exist only while an entry in them is in use."""

from typing import final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap


@final
class Usage:
    """What the whole machine holds in frames and page tables, now and at its peak."""

    def __init__(self) -> None:
        self.bytes = 0
        self.table_bytes = 0
        self.peak_bytes = 0
        self.peak_table_bytes = 0
        self.n_tables_made: i64 = 0

    def add(self, n_bytes: int) -> None:
        self.bytes += n_bytes
        if self.bytes > self.peak_bytes:
            self.peak_bytes = self.bytes

    def add_table(self, n_bytes: int) -> None:
        self.add(n_bytes)
        self.table_bytes += n_bytes
        self.peak_table_bytes = max(self.peak_table_bytes, self.table_bytes)


@final
class PageTable:
    """The host keeps only what decides costs: which tables exist, and the entries touched.

    Level 0 is the root. The table at a level that covers a page is `page >> shifts[level]`.
    """

    def __init__(self, index_bits: list[int], entry_bytes: int, usage: Usage) -> None:
        self.levels: i64 = len(index_bits)
        self.shifts = vec[i64]([sum(index_bits[level:]) for level in range(len(index_bits))])
        self.table_sizes = [entry_bytes << bits for bits in index_bits]
        self.usage = usage
        self.in_use = [IntMap() for _ in index_bits]  # by table: how many of its entries are
        self.serials = [IntMap() for _ in index_bits]  # by table: a number that is its alone
        self.entries = IntMap()  # by page number: the entry's record
        self._count(0, 0, 1)  # holds the root for as long as the address space lives

    def depth(self, page: i64) -> i64:
        """How many entries a walk reads: it stops at the first that points to no table."""
        level = self.levels - 1
        while level > 0 and self.in_use[level].get(page >> self.shifts[level]) == ABSENT:
            level -= 1
        return level + 1

    def serial(self, level: i64, page: i64) -> i64:
        return self.serials[level].get(page >> self.shifts[level])

    def leaf_level(self, order: i64) -> i64:
        """The level that maps pages of 2 ** order small ones: each takes the place of a table."""
        level = self.levels - 1
        while level > 0 and self.shifts[level] <= order:
            level -= 1
        return level

    def populate(self, first: i64, end: i64, change: i64, order: i64 = 0) -> None:
        """Start (`change` 1) or stop (-1) using the entries for pages `first` up to `end`."""
        leaf = self.leaf_level(order)
        shift = self.shifts[leaf]
        while first < end:
            stop = min(end, ((first >> shift) + 1) << shift)
            self._count(leaf, first, change * (stop - first))
            first = stop

    def release(self) -> None:
        self._count(0, 0, -1)

    def _count(self, level: i64, page: i64, change: i64) -> None:
        tables = self.in_use[level]
        table = page >> self.shifts[level]
        before = tables.get(table)
        after = change if before == ABSENT else before + change
        if before == ABSENT:
            self.usage.n_tables_made += 1
            self.serials[level].put(table, self.usage.n_tables_made)
        if after == 0:
            tables.remove(table)
            self.serials[level].remove(table)
        else:
            tables.put(table, after)
        if before == ABSENT or after == 0:
            sign = -1 if after == 0 else 1
            self.usage.add_table(sign * self.table_sizes[level])
            if level > 0:
                self._count(level - 1, page, sign)
