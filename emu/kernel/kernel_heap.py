"""The kernel heap: a real and finite RHeap, in which each kernel object takes a cell."""

from emu.base.codes import NO_MEMORY
from emu.base.document import to_node
from emu.base.errors import GuestError
from emu.base.section import NOWHERE, Context
from emu.base.units import format_size
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED
from emu.heap.allocators.rheap import RHeap
from emu.heap.arena import Arena
from emu.vm.content import Content

_PAGE = 4096
CELL_BYTES = {
    "process": 512,
    "thread": 1024,
    "chunk": 128,
    "server": 96,
    "session": 64,
    "mutex": 64,
    "semaphore": 48,
    "timer": 48,
    "handle": 12,
}


class KernelHeap:
    """It lies outside `memory.ram` and every page table, so its pages are always 4 KiB."""

    def __init__(self, limit: int) -> None:
        self.arena = Arena(Content(0), 0, 0xC800_0000, limit, _PAGE, lambda size: True)
        self.arena.resize(_PAGE)
        self.allocator = RHeap(self.arena, HeapConfig.read(to_node({}, NOWHERE), Context()))
        self.n_cells = 0
        self.peak_bytes = 0

    def alloc(self, kind: str, extra_bytes: int = 0) -> int:
        cell = self.allocator.alloc(CELL_BYTES[kind] + extra_bytes)
        if cell == FAILED:
            limit = format_size(self.arena.limit)
            raise GuestError(NO_MEMORY, f"the kernel heap of {limit} has no room for a {kind}")
        self.n_cells += 1
        self.peak_bytes = max(self.peak_bytes, self.arena.committed)
        return cell

    def free(self, cell: int) -> None:
        self.allocator.free(cell)
        self.n_cells -= 1
