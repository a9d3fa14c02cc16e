# compiled
"""Count accesses, misses and faults: over time, by page, and by block of pages over time."""

import heapq
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.events import Record
from emu.base.intmap import ABSENT, IntMap
from emu.report.panels.panel import Bins, Panel

BY_PAGE: Final = ("access", "tlb.miss", "page.fault")
OVER_TIME: Final = (
    *BY_PAGE,
    *("itlb.miss", "l2_tlb.miss", "page.evict", "page.writeback"),
    *("l1i.miss", "l1d.miss", "l2.miss", "l3.miss"),
)

MOST_PROCESSES: Final = 64
_MOST_BLOCKS: Final = 4096


@final
class Series:
    def __init__(self, length: i64) -> None:
        self.counts = vec[i64]([0] * length)

    def listed(self) -> list[int]:
        return [int(n) for n in self.counts]


@final
class PageCounts:
    """Each page's exact count of each kind of BY_PAGE, in a few words a page."""

    def __init__(self) -> None:
        self.starts: Final = IntMap()  # by page: where its row starts
        self.rows = vec[i64]()  # each is a page's number, and then its counts

    def count(self, page: i64, column: i64) -> None:
        start = self.starts.get(page)
        if start == ABSENT:
            start = len(self.rows)
            self.starts.put(page, start)
            self.rows = append(self.rows, page)
            for _ in BY_PAGE:
                self.rows = append(self.rows, 0)
        self.rows[start + 1 + column] += 1

    def top(self, column: i64, most: int) -> list[list[int]]:
        """The rows of the pages that have most of one kind. Of equals, the first touched."""
        best: list[tuple[int, int]] = []
        to_beat: i64 = 0
        width: i64 = 1 + len(BY_PAGE)
        for number in range(self.starts.count):
            n = self.rows[number * width + 1 + column]
            if n > to_beat:
                heapq.heappush(best, (int(n), -int(number * width)))
                if len(best) > most:
                    heapq.heappop(best)
                    to_beat = best[0][0]
        return [[int(self.rows[i - start]) for i in range(int(width))] for _, start in best]


@final
class SpaceCounts:
    """One process. A block is a page until there are too many; then blocks double, and merge.

    A block's series has a count for each time bin, for each kind of BY_PAGE in turn.
    """

    def __init__(self, page_shift: int) -> None:
        self.pages: Final = PageCounts()
        self.shift = page_shift
        self.blocks: dict[int, Series] = {}

    def block(self, address: int, length: i64) -> Series:
        series = self.blocks.get(address >> self.shift)
        if series is None:
            while len(self.blocks) >= _MOST_BLOCKS:
                self._coarsen()
            series = self.blocks.setdefault(address >> self.shift, Series(length))
        return series

    def _coarsen(self) -> None:
        merged: dict[int, Series] = {}
        for number, series in self.blocks.items():
            other = merged.setdefault(number >> 1, series)
            if other is not series:
                for i in range(len(series.counts)):
                    other.counts[i] += series.counts[i]
        self.blocks = merged
        self.shift += 1


@final
class Counts(Panel):
    def __init__(self, bins: Bins, page_shift: int) -> None:
        self.bins = bins
        self.page_shift = page_shift
        self.over_time = {kind: Series(bins.count) for kind in OVER_TIME}
        self.columns = {kind: column for column, kind in enumerate(BY_PAGE)}
        self.length: i64 = len(BY_PAGE) * bins.count
        self.spaces: dict[str, SpaceCounts] = {}
        self.by_thread: dict[str, SpaceCounts | None] = {}

    def wants(self, kind: str) -> bool:
        return kind in OVER_TIME

    def take(self, kind: str, event: Record) -> None:
        address: str = event["address"] if kind in self.columns else "0"
        thread: str = event["thread"] or ""
        if kind == "access":
            self.count_access(event["cycle"], event["cycles"], thread, int(address, 16))
        else:
            self._count(kind, event["cycle"], thread, int(address, 16))

    def count_access(self, end: i64, cycles: i64, thread: str, address: int) -> None:
        """In its first cycle, beside its miss and fault, however long it then waits."""
        self._count("access", end - cycles + 1, thread, address)

    def _count(self, kind: str, cycle: i64, thread: str, address: int) -> None:
        index = self.bins.of(cycle)
        self.over_time[kind].counts[index] += 1
        column: i64 = self.columns.get(kind, -1)
        if column >= 0:
            space = self.by_thread.get(thread) or self._space_of(thread)
            if space is not None:
                space.block(address, self.length).counts[column * self.bins.count + index] += 1
                space.pages.count(address >> self.page_shift, column)

    def _space_of(self, thread: str) -> SpaceCounts | None:
        process = thread.partition("/")[0]
        if process not in self.spaces and len(self.spaces) < MOST_PROCESSES:
            self.spaces[process] = SpaceCounts(self.page_shift)
        self.by_thread[thread] = self.spaces.get(process)
        return self.by_thread[thread]
