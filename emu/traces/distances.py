# compiled
"""LRU stack distances (Mattson and others, 1970) and working sets (Denning, 1968), in one pass."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.traces.segments import Segments
from emu.vm.access import SIZE_SHIFT, Batch

_TOP: Final = 8  # pages of the stack that are kept in a plain list


@final
class Distances:
    """A reference at distance d finds d other pages used since its own was. So under LRU it
    misses in d frames or fewer. With a small shift, a page here is a cache's line.

    Below the top of the stack, each page has a stamp in the order that it left the top, and a
    Fenwick tree counts the stamps in use. They are renumbered when they run out, so memory
    follows the distinct pages and not the trace.
    """

    def __init__(self, page_shift: i64, window: i64) -> None:
        self.page_shift = page_shift
        self.window = window
        self.n_references: i64 = 0
        self.counts = vec[i64]([0] * _TOP)  # by distance
        self.working_sets: list[int] = []  # the distinct pages in each window
        self.numbers: dict[str, IntMap] = {}  # by process, then page: one that no other has
        self.indexes = IntMap()  # by page
        self.top = vec[i64]([ABSENT] * _TOP)  # pages, the latest first
        self.stamps = vec[i64]()  # by index; 0 while it is in the top
        self.stamped = vec[i64]([0] * 64)  # by stamp: the index
        self.tree = vec[i64]([0] * 64)
        self.next_stamp: i64 = 1
        self.n_below: i64 = 0
        self.n_in_window: i64 = 0
        self.window_end: i64 = window

    def measure(self, segments: Segments) -> None:
        """Take a whole trace. Its warm-up fills the stack, and is not counted."""
        batch, warming = Batch(), segments.warming
        while segments.advance():
            if warming and not segments.warming:
                warming = False
                self._forget_counts()
            process, more = segments.owner[0], True
            numbers = self.numbers.setdefault(process, IntMap()) if process else None
            while more:
                batch.clear()
                more = segments.fill(batch)
                self._add(batch, numbers)
        self._end_window()

    def _forget_counts(self) -> None:
        self.counts = vec[i64]([0] * len(self.counts))
        self.n_references = self.n_in_window = 0
        self.window_end = self.window
        self.working_sets = []

    def _add(self, batch: Batch, numbers: IntMap | None) -> None:
        shift = self.page_shift
        for i in range(batch.position, batch.count):
            address = batch.addresses[i]
            first = i64(address >> u64(shift))
            last = i64((address + u64((batch.attributes[i] >> SIZE_SHIFT) - 1)) >> u64(shift))
            for step in range(last - first + 1):
                page = first + step
                if numbers is None:
                    self._refer(page)
                else:
                    if numbers.get(page) == ABSENT:
                        numbers.put(page, self.indexes.count)
                    self._refer(numbers.get(page))

    def _end_window(self) -> None:
        if self.n_in_window > 0:
            self.working_sets.append(self.n_in_window)
            self.n_in_window = 0

    def _refer(self, page: i64) -> None:
        top = self.top
        distance: i64 = 0
        displaced = page
        while distance < _TOP:
            top[distance], displaced = displaced, top[distance]
            if displaced == page:
                break
            distance += 1
        if distance == _TOP:
            distance = self._raise(page)
            if displaced != ABSENT:
                self._sink(self.indexes.get(displaced))
        if distance != ABSENT:
            self.counts[distance] += 1
        # The window's pages are the top of the stack.
        if distance == ABSENT or distance >= self.n_in_window:
            self.n_in_window += 1
        self.n_references += 1
        if self.n_references == self.window_end:
            self.window_end += self.window
            self._end_window()

    def _raise(self, page: i64) -> i64:
        """Take a page from below the top, and return its distance: ABSENT if it is new."""
        index = self.indexes.get(page)
        if index == ABSENT:
            self.indexes.put(page, len(self.stamps))
            self.stamps = append(self.stamps, 0)
            self.counts = append(self.counts, 0)
            return ABSENT
        stamp = self.stamps[index]
        self.stamps[index] = 0
        distance = _TOP + self.n_below
        i = stamp
        while i > 0:
            distance -= self.tree[i]
            i &= i - 1
        self._count(stamp, -1)
        return distance

    def _sink(self, index: i64) -> None:
        if self.next_stamp == len(self.tree):
            self._renumber()
        self.stamps[index] = self.next_stamp
        self.stamped[self.next_stamp] = index
        self._count(self.next_stamp, 1)
        self.next_stamp += 1

    def _count(self, stamp: i64, change: i64) -> None:
        tree = self.tree
        self.n_below += change
        while stamp < len(tree):
            tree[stamp] += change
            stamp += stamp & -stamp

    def _renumber(self) -> None:
        old, size = self.stamped, 4 * self.n_below + 64
        stamped = self.stamped = vec[i64]([0] * size)
        n: i64 = 0
        for stamp in range(1, self.next_stamp):
            if self.stamps[old[stamp]] == stamp:
                n += 1
                self.stamps[old[stamp]] = n
                stamped[n] = old[stamp]
        self.next_stamp = n + 1
        tree = self.tree = vec[i64]([0] * size)
        for stamp in range(1, size):
            tree[stamp] = max(min(stamp, n) - (stamp & (stamp - 1)), 0)
