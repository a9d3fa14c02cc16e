# compiled
"""Many heap operations in one step: those of an allocation trace, or generated ones."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.errors import GuestError
from emu.base.host import poll
from emu.heap.heap import NULL
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task
from emu.traces.operations import (
    ALLOC,
    FAILED_THEN,
    FEW_BLOCKS,
    FILL,
    FREE,
    KIND,
    LINE_SHIFT,
    REALLOC,
    SLOT,
)
from emu.vm.access import INCIDENTAL, MAX_ACCESS_BYTES, READ, SIZE_SHIFT, WRITE, Batch, Source

_DEAD: Final = -1
_REACH: Final = 128


def stream_operations(task: Task, source: Source) -> None:
    """Go on with the current step until the source ends. A request that fails ends it early."""
    task.begin(_Stream(task, source).activity())


@final
class _Stream:
    """Each operation takes effect and is paid for before the next, just as a step would be."""

    def __init__(self, task: Task, source: Source) -> None:
        user_heap = task.current_heap()
        self.task: Final = task
        self.source: Final = source
        self.user_heap: Final = user_heap
        self.heap: Final = user_heap.heap
        self.origin: Final = user_heap.heap.here()
        self.batch: Final = Batch()
        self.more = True
        self.cells = vec[i64]()  # by slot
        self.lines = vec[i64]()  # by slot: where the trace allocated it, or 0
        self.n_requests: i64 = 0
        self.coming: Final = vec[i64]([0] * _REACH)

    def activity(self) -> Activity:
        try:
            while self._has_next():
                if self.user_heap.access_count == 1:
                    self._run_ahead()
                    yield
                else:
                    yield from self.user_heap.locked(self.task.thread, self._perform)
        except GuestError as error:
            self._end()
            raise GuestError(error.code, f"request {self.n_requests:,}: {error.cause}") from None
        self._end()

    def _has_next(self) -> bool:
        batch = self.batch
        while batch.position == batch.count and self.more:
            batch.clear()
            self.more = self.source.fill(batch)
        return batch.position < batch.count

    def _run_ahead(self) -> None:
        """Speed: pay for each operation here, as the scheduler would after a `yield`."""
        task, batch = self.task, self.batch
        backlog, space, core = task.backlog, task.space, task.scheduler.core
        clock, mmu = core.clock, core.mmu
        self.heap.serve(backlog)
        while not backlog.pending and clock.now < clock.horizon and batch.position < batch.count:
            if batch.position & (_REACH - 1) == 0 and self.heap.usage.n_cells > FEW_BLOCKS:
                self._read_ahead()
            self._perform()
            backlog.pay_cycles(clock)
            if backlog.total_cycles == 0:
                mmu.run(backlog, space)

    def _read_ahead(self) -> None:
        """Speed: bring what the next frees will read into the host's caches."""
        batch, cells, coming = self.batch, self.cells, self.coming
        n: i64 = 0
        for i in range(batch.position, min(batch.position + _REACH, batch.count)):
            slot = i64(batch.addresses[i] & SLOT)
            if batch.attributes[i] & KIND != ALLOC and slot < len(cells):
                coming[n] = cells[slot]
                n += 1
        self.heap.requests.read_ahead(coming, n)
        for shadow in self.heap.allocator.shadows:
            shadow.read_ahead(coming, n)

    def _perform(self) -> None:
        batch, heap = self.batch, self.heap
        tag, shape = batch.addresses[batch.position], batch.attributes[batch.position]
        slot, kind, size = i64(tag & SLOT), shape & KIND, shape >> SIZE_SHIFT
        batch.position += 1
        if kind == FREE:
            heap.release(self.cells[slot])
            self.cells[slot] = _DEAD
        elif kind == ALLOC:
            self._count_request(size)
            if slot == len(self.cells):
                self.cells = append(self.cells, _DEAD)
                self.lines = append(self.lines, 0)
            self.lines[slot] = i64(tag >> LINE_SHIFT)
            self.cells[slot] = heap.place(size)
        elif kind == REALLOC:
            self._count_request(size)
            self.cells[slot] = heap.resize(self.cells[slot], size)
        elif kind == FAILED_THEN:
            heap.refuse(size, "recorded")
        elif self.cells[slot] != NULL:
            address = heap.arena.address + int(self.cells[slot])
            right: i64 = WRITE if kind == FILL else READ
            self.task.backlog.access(address, min(size, MAX_ACCESS_BYTES), right | INCIDENTAL)

    def _count_request(self, size: i64) -> None:
        self.n_requests += 1
        if self.n_requests & 1023 == 0:
            poll()
        if size >= self.heap.arena.limit:  # where RHeap might panic instead
            raise self.heap.refuse(size)

    def _end(self) -> None:
        """The cells that are left share one origin, and so make one finding."""
        self.source.close()
        lines: dict[int, int] = {}
        self.origin.trace_lines = lines
        for slot in range(len(self.cells)):
            cell = self.cells[slot]
            if cell >= 0:
                self.heap.provenance.origins[cell] = self.origin
                size, line = int(self.heap.requests.get(cell)) - 1, int(self.lines[slot])
                if 0 < line < lines.get(size, line + 1):
                    lines[size] = line
