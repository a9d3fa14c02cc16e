# compiled
"""A heap as the kernel holds it: in a chunk, with an access count and a lock."""

from collections.abc import Callable
from typing import final

from emu.base.codes import GENERAL, NO_MEMORY
from emu.base.errors import GuestError, cpu_fault
from emu.base.units import format_size
from emu.config.heap import HeapConfig
from emu.heap.heap import Heap
from emu.kernel.memory.chunk import Chunk
from emu.kernel.memory.chunk_arena import arena_in
from emu.kernel.owner import Owner
from emu.kernel.sched.locks import Lock
from emu.kernel.sched.thread import Activity, Thread


@final
class UserHeap:
    """It starts on a page boundary of its chunk, and keeps the chunk alive."""

    def __init__(
        self, process: Owner, name: str, chunk: Chunk, offset: int, config: HeapConfig
    ) -> None:
        memory = chunk.memory
        self.memory = memory
        self.process = process
        self.chunk = chunk
        self.offset = offset
        self.config = config
        self.access_count = 1
        self.lock = Lock(f"the lock of heap {name}", memory.scheduler)
        arena = self.arena = arena_in(chunk, offset, config.max)
        if not arena.resize(config.min):
            raise GuestError(NO_MEMORY, f"no RAM for a heap of {format_size(config.min)}")
        self.heap = Heap(name, arena, config, memory.log)
        arena.tracked = config.track_accesses
        chunk.references += 1
        process.heaps[self] = None
        memory.heaps.opened(self.heap)
        if config.collector.kind is not None:
            config.collector.kind.adopt(self)

    def locked(self, thread: Thread, operation: Callable[[], object]) -> Activity:
        """Do an operation, and hold the lock until its cost has been paid."""
        lock = self.lock
        while not lock.claim(thread):
            self.memory.n_heap_contentions += 1
            self.memory.log.emit("heap.contended", {"heap": self.heap.name})
            self.memory.scheduler.charge_call()
            yield
        if self.access_count == 0:
            raise cpu_fault(f"heap {self.heap.name} has been closed")
        self.heap.serve(thread.backlog)
        result: object = None
        failure: GuestError | None = None
        try:
            result = operation()
        except GuestError as error:
            failure = error
        yield
        self.unlock(thread)
        if failure is not None:
            raise failure
        return result

    def unlock(self, thread: Thread) -> None:
        """Release the lock if the thread has it. The next in line claims it when it runs."""
        if self.lock.holder is thread:
            self.lock.release()

    def open(self) -> "UserHeap":
        if self.access_count == 0:
            raise GuestError(GENERAL, f"heap {self.heap.name} has been closed")
        self.access_count += 1
        return self

    def close(self) -> None:
        """A job for the kernel server, like `destroy`."""
        if self.access_count == 1:
            self.destroy()
        elif self.access_count > 1:
            self.access_count -= 1

    def destroy(self) -> None:
        self.access_count = 0
        del self.process.heaps[self]
        self.memory.heaps.closed(self.heap)
        self.chunk.decommit(self.offset, self.chunk.reserved)
        self.chunk.close()
        self.arena.committed = 0
        self.arena.limit = 0
