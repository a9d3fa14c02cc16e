# compiled
"""The memory that an allocator manages: a stretch of a chunk that grows and shrinks at its top."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import HEAP
from emu.base.errors import Panic, cpu_fault
from emu.heap.deferred import DeferredAccesses
from emu.vm.access import INCIDENTAL, READ, WRITE
from emu.vm.backlog import Backlog
from emu.vm.content import Content


@final
class Arena:
    """Allocators work in offsets from its start, which is on a page boundary.

    `backlog` belongs to the thread that is using the heap. It is charged for bulk copies and
    fills, and for each access if `tracked`.
    """

    def __init__(
        self,
        content: Content,
        content_offset: i64,
        address: int,
        limit: i64,
        page_size: i64,
        commit: Callable[[int], bool],
    ) -> None:
        self.content: Final = content
        self.content_offset = content_offset
        self.address = address  # the virtual address of offset 0
        self.unboxed_address: u64 = address
        self.limit = limit
        self.ceiling = limit  # for `reach`; it need not be whole pages
        self.page_size = page_size
        self.commit = commit
        self.committed: i64 = 0
        self.backlog = Backlog()
        self.tracked = False
        self.deferred: DeferredAccesses | None = None  # if set, it takes the accesses
        self.bytes_per_cycle: i64 = 1

    def resize(self, size: i64) -> bool:
        """Commit the pages that hold the first `size` bytes, and no more. False changes nothing."""
        size = round_up(size, self.page_size)
        if size > self.limit or (size != self.committed and not self.commit(size)):
            return False
        self.committed = size
        return True

    def reach(self, size: i64, step: i64) -> bool:
        """Have at least `size` bytes committed: `step` more than now, if it must grow and can."""
        if size > self.ceiling:
            return False
        if size <= self.committed:
            return True
        return self.resize(max(size, self.committed + step)) or self.resize(size)

    def peek(self, offset: i64) -> i64:  # inline
        """The 32-bit word at a multiple of 4, with no access: for inspecting the heap."""
        if not 0 <= offset <= self.committed - 4:
            raise self._outside(offset)
        return self.content.load(self.content_offset + offset)

    def load(self, offset: i64) -> i64:
        """`peek`, with an access."""
        word = self.peek(offset)
        self.touch(offset, READ)
        return word

    def store(self, offset: i64, word: i64) -> None:
        if not 0 <= offset <= self.committed - 4:
            raise self._outside(offset)
        self.content.store(self.content_offset + offset, word)
        self.touch(offset, WRITE)

    def touch(self, offset: i64, kind: i64) -> None:  # inline
        """Make the access for a word that the allocator keeps on the host."""
        if not self.tracked:
            return
        if self.deferred is None:
            self.backlog.batch.add(self.unboxed_address + u64(offset), 4, kind | INCIDENTAL)
            self.backlog.pending = True
        else:
            self.deferred.add(offset, kind)

    def copy(self, target: i64, source: i64, size: i64) -> None:
        self._check(source, size)
        self._check(target, size)
        start = self.content_offset
        if self.content.blocks.count > 0:  # or nothing has been written, as in most replays
            self.content.copy(start + target, self.content, start + source, size)
        self._touch_pages(source, size, READ)
        self._charge_bulk(target, size)

    def fill(self, offset: i64, size: i64, byte: i64) -> None:
        self._check(offset, size)
        self.content.fill(self.content_offset + offset, size, byte)
        self._charge_bulk(offset, size)

    def _charge_bulk(self, offset: i64, size: i64) -> None:
        self.backlog.owe(HEAP, (size + self.bytes_per_cycle - 1) // self.bytes_per_cycle)
        self._touch_pages(offset, size, WRITE)

    def _touch_pages(self, offset: i64, size: i64, kind: i64) -> None:
        end = offset + size
        while self.tracked and offset < end:
            self.touch(offset & ~3, kind)
            offset = round_up(offset + 1, self.page_size)

    def _check(self, offset: i64, size: i64) -> None:
        if offset < 0 or size < 0 or offset + size > self.committed:
            raise self._outside(offset)

    def _outside(self, offset: i64) -> Panic:
        address = self.address + int(offset)
        return cpu_fault(f"the allocator reached {address:#x}, which is outside its heap")


def round_up(n: i64, power_of_two: i64) -> i64:  # inline
    return (n + power_of_two - 1) & -power_of_two


def round_down(n: i64, power_of_two: i64) -> i64:  # inline
    return n & -power_of_two
