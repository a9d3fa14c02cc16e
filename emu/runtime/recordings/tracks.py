# compiled
"""What each thread of a recording has still to do, and what must be done before it."""

from bisect import bisect_left
from collections import deque
from typing import Final, final

from mypy_extensions import i64

from emu.runtime.recordings.heap import Call, RecordedHeap
from emu.traces.recordings.decoder import FULL_BATCH, RecordedProcess
from emu.traces.recordings.records import RETIRE, SYNC
from emu.traces.segments import transfer
from emu.vm.access import SIZE_SHIFT, Batch

# An item's tag is that of an event in the recording, or one of these.
WORK: Final = 100  # accesses, and cycles for the allocator
WARMED_UP: Final = 101
FAIL: Final = 102  # the new allocator has no room

EVERYWHERE: Final = (0, 1 << 62)

# After so many of an item's accesses: the start, size and site of a cell that goes, and of one that
# comes; and whether the program asked for that one.
CellChange = tuple[int, tuple[int, ...], tuple[int, ...], bool]

_PAGE_SHIFT: Final = 12


@final
class Program:
    """A process, for as long as it lives: `exec` changes what it runs, and not who it is."""

    def __init__(self, name: str, recorded: RecordedProcess, heap: RecordedHeap) -> None:
        self.name = name
        self.recorded = recorded
        self.heap = heap
        self.tracks: list[Track] = []  # the first, and those that have not ended
        self.leaving: list[Track] = []  # the others, while they have items
        self.retired: dict[int, Item] = {}  # the end of each thread not yet joined, by its id
        self.changes: list[Item] = []  # to its address space, not yet made
        self.borrows_memory = False  # it is the child of a vfork, and has not called `exec`
        self.n_threads = 0
        self.n_children = 0


@final
class Track:
    def __init__(self, program: Program) -> None:
        program.n_threads += 1
        program.tracks.append(self)
        self.program = program
        self.name = "main" if program.n_threads == 1 else f"thread{program.n_threads}"
        self.full_name = f"{program.name}/{self.name}"
        self.items: deque[Item] = deque()
        self.call: Final = Call()
        self.in_allocator = False
        self.allocator_pc: i64 = 0
        self.id_address: i64 = 0  # where its id is kept: within its pthread_t
        self.is_inside = False  # the watched function


@final
class Item:
    def __init__(
        self, track: Track, tag: i64, fields: tuple[int, ...] = (), text: str = ""
    ) -> None:
        self.track = track
        self.tag = tag
        self.fields = fields
        self.text = text
        self.batch: Batch | None = None
        self.cell_changes: list[CellChange] = []
        self.weight: i64 = 64  # what it takes of the host's memory, in accesses
        self.child: Track | None = None  # that it starts
        self.recorded = track.program.recorded  # what it, or else its child, runs
        self.is_displaced = False  # a change that the recorded allocator made, under another
        self.key: tuple[str, int, int] | None = None  # of a SYNC
        self.ranges: list[tuple[int, int]] = []  # whose mapping it changes
        self.pages: list[int] | None = None  # that its batch touches, in order
        self.needs: list[Item] = []
        self.waiters: list[Track] = []
        self.done = False

    def first_need(self) -> "Item | None":
        """An item that must be done before this one, and is not."""
        while self.needs and self.needs[-1].done:
            self.needs.pop()
        return self.needs[-1] if self.needs else None

    def touches(self, ranges: list[tuple[int, int]]) -> bool:
        for start, end in ranges:
            if any(start < stop and first < end for first, stop in self.ranges):
                return True
            if (start, end) == EVERYWHERE or (self.tag == WORK and self._reaches(start, end)):
                return True
        return False

    def _reaches(self, start: int, end: int) -> bool:
        if self.batch is None:  # its accesses are being made
            return True
        if self.pages is None:
            self.pages = _pages_of(self.batch)
        i = bisect_left(self.pages, start >> _PAGE_SHIFT)
        return i < len(self.pages) and self.pages[i] << _PAGE_SHIFT < end


@final
class Tracks:
    """An item needs only items that were added before it."""

    def __init__(self) -> None:
        self.n_items: i64 = 0  # ever added
        self.weight: i64 = 0  # of those that are not done
        self.busy: dict[Track, None] = {}  # those with items
        self.barrier: Item | None = None
        self.syncs: dict[tuple[str, int, int], Item] = {}  # the latest on each, unless it is done
        self.spare: list[Batch] = []

    def add(self, item: Item) -> Item:
        if self.barrier is not None:
            item.needs.append(self.barrier)
        _order(item)
        item.track.items.append(item)
        self.busy[item.track] = None
        self.n_items += 1
        self.weight += item.weight
        return item

    def add_work(self, item: Item, batch: Batch) -> None:
        """It takes the batch's accesses."""
        is_large = batch.count >= FULL_BATCH // 2
        item.batch = self.spare.pop() if is_large and self.spare else Batch()
        item.weight += batch.count
        transfer(batch, item.batch, batch.count, is_large)
        self.add(item)

    def unload(self, item: Item, batch: Batch) -> None:
        """Put a WORK item's accesses in a batch that has been used up."""
        held = item.batch
        assert held is not None
        batch.clear()
        is_large = held.count >= FULL_BATCH // 2
        transfer(held, batch, held.count, is_large)
        item.batch = None
        if is_large:
            held.clear()
            self.spare.append(held)

    def add_start(self, item: Item, child: Track) -> None:
        """The child's thread does nothing until the item that starts it is done."""
        item.child, item.recorded = child, child.program.recorded
        first = Item(child, SYNC)
        first.needs.append(self.add(item))
        self.add(first)

    def add_barrier(self, item: Item) -> None:
        """It comes after every earlier item, and before every later one."""
        item.needs += [track.items[-1] for track in self.busy]
        self.barrier = self.add(item)

    def sync(self, track: Track, key: tuple[str, int, int]) -> None:
        """The uses of one futex, pipe or process id keep their order."""
        item = Item(track, SYNC)
        item.key = key
        if key in self.syncs:
            item.needs.append(self.syncs[key])
        self.syncs[key] = self.add(item)

    def finish(self, item: Item) -> None:
        track = item.track
        track.items.popleft()
        item.done = True
        self.weight -= item.weight
        if not track.items:
            del self.busy[track]
        if item.tag == RETIRE:
            track.program.leaving.remove(track)
        if item.ranges:
            track.program.changes.remove(item)
        if item.key is not None and self.syncs.get(item.key) is item:
            del self.syncs[item.key]
        if item is self.barrier:
            self.barrier = None


def _order(item: Item) -> None:
    """Keep a change of mapping in its place among other threads' uses of those pages.

    Threads may have agreed on that order by atomic instructions, which a recording does not show.
    """
    program = item.track.program
    for change in program.changes:
        if change.track is not item.track and item.touches(change.ranges):
            item.needs.append(change)
    if item.ranges:
        program.changes.append(item)
        for track in program.tracks + program.leaving:
            if track is not item.track:
                for earlier in reversed(track.items):
                    if earlier.touches(item.ranges):
                        item.needs.append(earlier)
                        break


def _pages_of(batch: Batch) -> list[int]:
    pages: set[int] = set()
    for i in range(batch.count):
        address = i64(batch.addresses[i])
        pages.add(address >> _PAGE_SHIFT)
        pages.add(address + (batch.attributes[i] >> SIZE_SHIFT) - 1 >> _PAGE_SHIFT)
    return sorted(pages)
