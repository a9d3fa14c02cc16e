# compiled
"""A core's page-table walker, with its cache of upper entries."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import WALK, Clock, counter
from emu.base.lru_set import LruSet
from emu.config.mmu import MmuConfig
from emu.vm.hardware.port import Port
from emu.vm.tables.page_table import PageTable


@final
class Walker:
    """The walk cache knows an upper entry by the address of the table that it points to.

    No other table ever gets that address, so freeing a table leaves nothing stale.
    """

    def __init__(self, config: MmuConfig, port: Port, clock: Clock) -> None:
        self.port: Final = port
        self.clock: Final = clock
        self.read_cycles: i64 = config.walk_cycles
        self.cache = LruSet(config.walk_cache) if config.walk_cache else None
        self.reads: i64 = counter("walk.reads")
        self.cache_hits: i64 = counter("walk.cache_hits")

    def walk(self, table: PageTable, page: i64, depth: i64) -> i64:
        """Read the way to a page, down through `depth` levels. Returns how many were cached."""
        start: i64 = 0
        if self.cache is not None:
            start = self._start(self.cache, table, page, depth)
        self.clock.counters[self.reads] += depth - start
        self.port.delay(WALK, (depth - start) * self.read_cycles)
        if self.port.caches.walks_through is not None:
            for level in range(start, depth):
                self.port.read_table(table.entry_address(level, page))
        return start

    def flush(self) -> None:
        if self.cache is not None:
            self.cache = LruSet(self.cache.capacity)

    def _start(self, cache: LruSet, table: PageTable, page: i64, depth: i64) -> i64:
        start = depth - 1
        while start > 0 and not cache.renew(table.table_address(start, page)):
            start -= 1
        self.clock.counters[self.cache_hits] += i64(start > 0)
        for level in range(start + 1, depth):
            cache.add(table.table_address(level, page))
        return start
