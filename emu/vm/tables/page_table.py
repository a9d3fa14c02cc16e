# compiled
"""A multi-level page table, whose tables exist only while an entry in them is in use."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.vm.physical.usage import MemoryUsage

_LARGEST_TABLE: Final = 1 << 32  # in physical addresses; the entries of a larger one wrap around


@final
class TableMemory:
    """Tables lie just above `memory.ram`, and none ever gets the address of an earlier one."""

    def __init__(self, start: i64, usage: MemoryUsage) -> None:
        self.top = start
        self.usage = usage

    def take(self, n_bytes: int) -> i64:
        self.usage.add_table(n_bytes)
        length: i64 = min(n_bytes, _LARGEST_TABLE)
        self.top = ((self.top + length - 1) & -length) + length
        return self.top - length


@final
class PageTable:
    """The host keeps only what decides costs: where the tables are, and the entries touched.

    Level 0 is the root. The table at a level that covers a page is `page >> shifts[level]`.
    """

    def __init__(self, index_bits: list[int], entry_bytes: int, memory: TableMemory) -> None:
        self.levels: i64 = len(index_bits)
        self.shifts: Final = vec[i64]([sum(index_bits[n:]) for n in range(len(index_bits) + 1)])
        self.entry_bytes: i64 = entry_bytes
        self.table_sizes = [entry_bytes << bits for bits in index_bits]
        self.memory = memory
        self.in_use = [IntMap() for _ in index_bits]  # by table: how many of its entries are
        self.addresses = [IntMap() for _ in index_bits]  # by table
        # By small page. A large page's entry is here under each of its small ones that was touched.
        self.ptes: Final = IntMap()
        self._count(0, 0, 1)  # holds the root for as long as the address space lives

    def depth(self, page: i64) -> i64:
        """How many entries a walk reads: it stops at the first that points to no table."""
        level = self.levels - 1
        while level > 0 and self.table_address(level, page) == ABSENT:
            level -= 1
        return level + 1

    def table_address(self, level: i64, page: i64) -> i64:  # inline
        """ABSENT if there is no such table."""
        return self.addresses[level].get(page >> self.shifts[level])

    def entry_address(self, level: i64, page: i64) -> i64:
        """The physical address that a walk reads in a table that exists."""
        index = (page & (1 << self.shifts[level]) - 1) >> self.shifts[level + 1]
        offset = (index & _LARGEST_TABLE - 1) * self.entry_bytes & _LARGEST_TABLE - 1
        return self.table_address(level, page) + offset

    def leaf_level(self, order: i64) -> i64:
        """The level that maps pages of 2 ** order small ones: each takes the place of a table."""
        level = self.levels - 1
        while level > 0 and self.shifts[level] <= order:
            level -= 1
        return level

    def n_leaf_tables(self) -> int:
        return int(self.in_use[-1].count)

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
        if before == ABSENT:
            tables.put(table, change)
            self.addresses[level].put(table, self.memory.take(self.table_sizes[level]))
        elif before + change == 0:
            tables.remove(table)
            self.addresses[level].remove(table)
            self.memory.usage.add_table(-self.table_sizes[level])
        else:
            tables.put(table, before + change)
            return
        if level > 0:
            self._count(level - 1, page, 1 if before == ABSENT else -1)
