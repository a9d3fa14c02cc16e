# compiled
"""Count accesses, misses and faults: over time, and by page over time."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.events import Record
from emu.report.panels.panel import Bins, Panel

BY_PAGE: Final = ("access", "tlb.miss", "page.fault")
OVER_TIME: Final = (*BY_PAGE, "itlb.miss", "l2_tlb.miss", "page.evict", "page.writeback")

MOST_PROCESSES: Final = 64
_MOST_BLOCKS: Final = 4096


@final
class Series:
    def __init__(self, length: i64) -> None:
        self.counts = vec[i64]([0] * length)

    def listed(self) -> list[int]:
        return [int(n) for n in self.counts]


@final
class Space:
    """One process. A block is a page until there are too many; then blocks double, and merge.

    A block's series has a count for each time bin, for each kind of BY_PAGE in turn.
    """

    def __init__(self, page_shift: int) -> None:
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
        self.offsets = {kind: i * int(bins.count) for i, kind in enumerate(BY_PAGE)}
        self.length: i64 = len(BY_PAGE) * bins.count
        self.spaces: dict[str, Space] = {}
        self.by_thread: dict[str, Space | None] = {}

    def wants(self, kind: str) -> bool:
        return kind in OVER_TIME

    def take(self, kind: str, event: Record) -> None:
        address: str = event["address"] if kind in self.offsets else "0"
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
        offset: i64 = self.offsets.get(kind, -1)
        if offset >= 0:
            space = self.by_thread.get(thread) or self._space_of(thread)
            if space is not None:
                space.block(address, self.length).counts[offset + index] += 1

    def _space_of(self, thread: str) -> Space | None:
        process = thread.partition("/")[0]
        if process not in self.spaces and len(self.spaces) < MOST_PROCESSES:
            self.spaces[process] = Space(self.page_shift)
        self.by_thread[thread] = self.spaces.get(process)
        return self.by_thread[thread]
