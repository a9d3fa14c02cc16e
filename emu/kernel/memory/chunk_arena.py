"""An arena that grows and shrinks by committing pages of a chunk."""

from emu.base.clock import KERNEL
from emu.base.errors import GuestError
from emu.heap.arena import Arena, round_up
from emu.kernel.memory.chunk import Chunk


def arena_in(chunk: Chunk, offset: int, limit: int) -> Arena:
    """It starts at a page boundary with nothing committed. Each change is a call to the kernel."""
    memory = chunk.memory

    def commit(size: int) -> bool:
        memory.scheduler.core.current.backlog.owe(KERNEL, memory.config.kernel.call_cycles)
        old_end, end = offset + arena.committed, offset + size
        if end < old_end:
            chunk.decommit(end, old_end)
            return True
        try:
            chunk.commit(old_end, end)
        except GuestError:
            return False
        return True

    page_size, address = memory.vm.page_size, chunk.base + offset
    arena = Arena(
        chunk.backing.content, offset, address, round_up(limit, page_size), page_size, commit
    )
    arena.bytes_per_cycle = memory.config.memory.copy_bytes_per_cycle
    return arena
