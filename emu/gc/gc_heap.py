# compiled
"""The chunk that a collector's spaces lie in, and the accesses that the collector makes there."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import GC
from emu.config.heap import HeapConfig
from emu.gc.objects import Obj
from emu.heap.arena import Arena, round_up
from emu.kernel.kernel import Kernel
from emu.kernel.memory.chunk import Chunk
from emu.kernel.memory.chunk_arena import arena_in
from emu.runtime.code import number_of
from emu.vm.access import INCIDENTAL, READ, WRITE
from emu.vm.backlog import Backlog


@final
class GcHeap:
    """Each object has a header of `header` bytes below its address, for marks and counts."""

    def __init__(self, kernel: Kernel, chunk: Chunk, config: HeapConfig) -> None:
        self.chunk = chunk
        self.config = config
        self.content: Final = chunk.backing.content
        self.base: i64 = chunk.base
        self.page_size: i64 = kernel.vm.page_size
        self.align: i64 = config.align
        self.header: i64 = max(8, config.align)
        self.tracked: bool = config.track_accesses
        self.bytes_per_cycle: i64 = kernel.config.memory.copy_bytes_per_cycle
        self.n_carved: i64 = 0
        self.moved: Final = kernel.log.channel("gc.move")

    def carve(self, limit: i64) -> Arena:
        """The next stretch of the chunk, of which nothing is committed yet."""
        arena = arena_in(self.chunk, self.n_carved, limit)
        self.n_carved += arena.limit
        return arena

    def footprint(self, obj: Obj) -> i64:  # inline
        """Its bytes, with header and padding."""
        return self.header + round_up(obj.size, self.align)

    def touch(self, backlog: Backlog, address: i64, kind: i64) -> None:  # inline
        """Make one of the collector's own accesses, if those are tracked."""
        if self.tracked:
            backlog.access(address, 4, kind | INCIDENTAL)

    def touch_header(self, backlog: Backlog, obj: Obj, kind: i64) -> None:  # inline
        self.touch(backlog, obj.address - self.header, kind)

    def store(self, address: i64, word: int, size: i64) -> None:
        """Set a word of 4 or 8 bytes, with no access."""
        self.content.store(address - self.base, word & 0xFFFFFFFF)
        if size == 8:
            self.content.store(address - self.base + 4, word >> 32 & 0xFFFFFFFF)

    def rewrite(self, backlog: Backlog, holder: Obj, slot: i64) -> None:
        """Bring a reference in memory up to date, now that what it refers to has moved."""
        address = holder.address + holder.layout.offset(slot)
        self.store(address, number_of(holder.slots[slot]), holder.layout.word)
        self.touch(backlog, address, WRITE)

    def clear(self, backlog: Backlog, part: i64, obj: Obj) -> None:
        """Zero a new object, and charge that to `part` of the cycles."""
        self.content.fill(obj.address - self.base, obj.size, 0)
        self._bulk(backlog, part, obj.address - self.header, self.header + obj.size, WRITE)

    def move(self, backlog: Backlog, obj: Obj, address: i64) -> None:
        """Copy an object to an address that does not overlap it from above."""
        size = self.header + obj.size
        self.content.copy(address - self.base, self.content, obj.address - self.base, obj.size)
        self._touch_pages(backlog, obj.address - self.header, size, READ)
        self._bulk(backlog, GC, address - self.header, size, WRITE)
        old, obj.address = obj.address, address
        if self.moved.note():
            self.moved.write({"heap": self.chunk.name, "from": hex(old), "address": hex(address)})

    def _bulk(self, backlog: Backlog, part: i64, address: i64, size: i64, kind: i64) -> None:
        backlog.owe(part, (size + self.bytes_per_cycle - 1) // self.bytes_per_cycle)
        self._touch_pages(backlog, address, size, kind)

    def _touch_pages(self, backlog: Backlog, address: i64, size: i64, kind: i64) -> None:
        end = address + size
        while address < end:
            self.touch(backlog, address, kind)
            address = round_up(address + 1, self.page_size)
