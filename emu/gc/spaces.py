# compiled
"""Spaces: the two ways in which a collector hands out addresses."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj
from emu.heap.allocator import FAILED, Allocator
from emu.heap.arena import round_up
from emu.vm.backlog import Backlog


@mypyc_attr(allow_interpreted_subclasses=True)
class Space:
    """A stretch of a collector's chunk, of `limit` bytes at most."""

    def __init__(self, gc_heap: GcHeap, limit: i64) -> None:
        self.gc_heap: Final = gc_heap
        self.arena: Final = gc_heap.carve(limit)
        self.start: i64 = self.arena.address
        self.capacity = limit
        self.used: i64 = 0  # bytes, with headers
        self.n_steps: i64 = 0  # cells that searches have visited

    def holds(self, obj: Obj) -> bool:
        return 0 <= obj.address - self.gc_heap.header - self.start < self.arena.limit

    def take(self, backlog: Backlog, part: i64, obj: Obj) -> i64:
        """An address for the object, or 0. The search is charged to `part`."""
        raise NotImplementedError

    def extent(self) -> i64:
        raise NotImplementedError

    def free_lengths(self) -> list[int]:
        raise NotImplementedError


@final
class FreeListSpace(Space):
    """Objects stay where the heap's allocator puts them."""

    def __init__(self, gc_heap: GcHeap, limit: i64) -> None:
        super().__init__(gc_heap, limit)
        config = gc_heap.config
        if not self.arena.resize(min(config.min, self.arena.limit)):
            raise GuestError(NO_MEMORY, "there is no RAM for the collector's heap")
        self.allocator: Allocator = config.allocator.create(self.arena, config)
        self.arena.tracked = gc_heap.tracked
        self.search_cycles: i64 = config.search_cycles

    def take(self, backlog: Backlog, part: i64, obj: Obj) -> i64:
        size = self.gc_heap.header + obj.size
        if size >= self.arena.limit:
            return 0
        self.arena.backlog = backlog
        cell = self.allocator.alloc(size)
        self._charge(backlog, part)
        if cell == FAILED:
            return 0
        self.used += self.gc_heap.footprint(obj)
        return self.start + cell + self.gc_heap.header

    def give_back(self, backlog: Backlog, part: i64, obj: Obj) -> None:
        """Free the cell of an object that `take` placed."""
        self.arena.backlog = backlog
        self.allocator.free(obj.address - self.gc_heap.header - self.start)
        self._charge(backlog, part)
        self.used -= self.gc_heap.footprint(obj)

    def extent(self) -> i64:
        return self.allocator.size()

    def free_lengths(self) -> list[int]:
        header = int(self.allocator.header)
        return [length - header for length in self.allocator.free_lengths()]

    def _charge(self, backlog: Backlog, part: i64) -> None:
        backlog.owe(part, (self.allocator.n_steps - self.n_steps) * self.search_cycles)
        self.n_steps = self.allocator.n_steps


@final
class BumpSpace(Space):
    """Objects lie end to end.

    A semispace has a `twin`, which commits pages in step with it, so that copying cannot fail.
    """

    def __init__(self, gc_heap: GcHeap, limit: i64) -> None:
        super().__init__(gc_heap, limit)
        self.twin: BumpSpace | None = None
        self.in_reserve = False  # it is the twin that nothing is allocated in
        self.room: i64 = 0  # the bytes that are committed and within the capacity

    def take(self, backlog: Backlog, part: i64, obj: Obj) -> i64:
        end = self.used + self.gc_heap.footprint(obj)
        if end > self.room and not self.make_room(end):
            return 0
        address = self.start + self.used + self.gc_heap.header
        self.used = end
        return address

    def make_room(self, size: i64) -> bool:
        """Have the first `size` bytes committed. False changes nothing."""
        if size > self.capacity:
            return False
        step = max(self.gc_heap.config.grow_by, self.room // 8)
        generous = min(round_up(size + step - 1, self.gc_heap.page_size), self.arena.limit)
        return size <= self.room or self._commit(generous) or self._commit(size)

    def _commit(self, size: i64) -> bool:
        before, twin = self.arena.committed, self.twin
        if not self.arena.resize(size):
            return False
        if twin is not None and not twin.arena.resize(size):
            self.arena.resize(before)
            return False
        self.room = min(self.arena.committed, self.capacity)
        if twin is not None:
            twin.room = self.room
        return True

    def extent(self) -> i64:
        return self.room

    def free_lengths(self) -> list[int]:
        return [self.room - self.used] if self.used < self.room and not self.in_reserve else []


def semispaces(gc_heap: GcHeap, each: i64) -> tuple[BumpSpace, BumpSpace]:
    first, second = BumpSpace(gc_heap, each), BumpSpace(gc_heap, each)
    first.twin, second.twin = second, first
    second.in_reserve = True
    return first, second
