# compiled
"""Count accesses, misses and faults: over time, by page, and by block of pages over time."""

import heapq
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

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
_ACCESS: Final = 0  # its place in both
_MOST_BLOCKS: Final = 4096
_NEAR: Final = 256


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

    def __init__(self, page_shift: i64) -> None:
        self.pages: Final = PageCounts()
        self.shift = page_shift
        self.blocks: dict[int, Series] = {}
        # Speed: the blocks used lately, each in the place that its low bits give.
        self.near_numbers = vec[i64]([-1] * _NEAR)
        self.near: Final = [Series(0)] * _NEAR

    def block(self, address: u64, length: i64) -> Series:
        number = i64(address >> u64(self.shift))
        place = number & (_NEAR - 1)
        if self.near_numbers[place] != number:
            series = self.blocks.get(number)
            if series is None and len(self.blocks) >= _MOST_BLOCKS:
                self._coarsen()
                return self.block(address, length)
            if series is None:
                series = self.blocks[number] = Series(length)
            self.near_numbers[place], self.near[place] = number, series
        return self.near[place]

    def _coarsen(self) -> None:
        merged: dict[int, Series] = {}
        for number, series in self.blocks.items():
            other = merged.setdefault(number >> 1, series)
            if other is not series:
                for i in range(len(series.counts)):
                    other.counts[i] += series.counts[i]
        self.blocks = merged
        self.shift += 1
        self.near_numbers = vec[i64]([-1] * _NEAR)


@final
class Counts(Panel):
    def __init__(self, bins: Bins, page_shift: i64) -> None:
        self.bins: Final = bins
        self.page_shift = page_shift
        self.over_time: Final = [Series(bins.count) for _ in OVER_TIME]
        self.columns = {kind: column for column, kind in enumerate(OVER_TIME)}
        self.length: i64 = len(BY_PAGE) * bins.count
        self.spaces: dict[str, SpaceCounts] = {}
        self.thread: str | None = None  # of the latest event
        self.space: SpaceCounts | None = None  # that thread's

    def wants(self, kind: str) -> bool:
        return kind in OVER_TIME

    def take(self, kind: str, event: Record) -> None:
        column: i64 = self.columns[kind]
        thread: str = event["thread"] or ""
        if column == _ACCESS:
            self.count_access(event["cycle"], event["cycles"], thread, int(event["address"], 16))
        elif column < len(BY_PAGE):
            self._count(column, event["cycle"], thread, int(event["address"], 16))
        else:
            self.over_time[column].counts[self.bins.of(event["cycle"])] += 1

    def count_access(self, end: i64, cycles: i64, thread: str, address: u64) -> None:
        """In its first cycle, beside its miss and fault, however long it then waits."""
        self._count(_ACCESS, end - cycles + 1, thread, address)

    def _count(self, column: i64, cycle: i64, thread: str, address: u64) -> None:
        index = self.bins.of(cycle)
        self.over_time[column].counts[index] += 1
        if thread is not self.thread:
            self.thread, self.space = thread, self._space_of(thread)
        space = self.space
        if space is not None:
            space.block(address, self.length).counts[column * self.bins.count + index] += 1
            space.pages.count(i64(address >> u64(self.page_shift)), column)

    def _space_of(self, thread: str) -> SpaceCounts | None:
        process = thread.partition("/")[0]
        if process not in self.spaces and len(self.spaces) < MOST_PROCESSES:
            self.spaces[process] = SpaceCounts(self.page_shift)
        return self.spaces.get(process)
