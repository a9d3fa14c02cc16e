# compiled
"""Many heap operations in one step: those of an allocation trace, or generated ones."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.errors import GuestError
from emu.base.host import poll
from emu.base.units import format_size
from emu.config.heap import MAX_HEAP
from emu.heap.heap import NULL
from emu.kernel.sched.thread import Activity
from emu.runtime.meter import Meter
from emu.runtime.task import Task
from emu.traces.operations import (
    ALLOC,
    FAILED_THEN,
    FILL,
    FREE,
    REALLOC,
    Operations,
    OperationSource,
)
from emu.vm.access import INCIDENTAL, MAX_ACCESS_BYTES, READ, WRITE

_DEAD: Final = -1
_FEW_CELLS: Final = 16_384  # these stay in the host's caches, with no reading ahead
_REACH: Final = 128


@final
class HeapStream:
    """Each operation takes effect and is paid for before the next, just as a step would be.

    A block that the stream never allocated is not freed, and resizing it allocates it.
    """

    def __init__(self, task: Task, source: OperationSource, meter: Meter | None) -> None:
        user_heap = task.current_heap()
        self.task: Final = task
        self.source: Final = source
        self.meter: Final = meter
        self.user_heap: Final = user_heap
        self.heap: Final = user_heap.heap
        self.origin: Final = user_heap.heap.here()
        self.batch: Final = Operations()
        self.more = True
        self.cells = vec[i64]()  # by slot
        self.lines = vec[i64]()  # by slot: where the trace allocated it, or 0
        self.n_requests: i64 = 0
        self.n_done: i64 = 0
        self.pause_at: i64 = 0
        self.coming: Final = vec[i64]([0] * _REACH)

    def activity(self, count: i64 = -1) -> Activity:
        """Make `count` more operations, or by default all. A request that fails ends the stream."""
        self.pause_at = self.n_done + count
        try:
            while self.n_done != self.pause_at and self._has_next():
                if self.user_heap.access_count == 1:
                    self._run_ahead()
                    yield
                else:
                    yield from self.user_heap.locked(self.task.thread, self._perform)
        except GuestError as error:
            self._end()
            raise GuestError(error.code, f"request {self.n_requests:,}: {error.cause}") from None
        if count < 0:
            self._end()

    def _has_next(self) -> bool:
        batch = self.batch
        while batch.position == batch.count and self.more:
            batch.clear()
            self.more = self.source.fill(batch)
            if self.meter is not None and not self.meter.use(batch.count):
                self.more = False
        return batch.position < batch.count

    def _run_ahead(self) -> None:
        """Speed: pay for each operation here, as the scheduler would after a `yield`."""
        task, batch = self.task, self.batch
        backlog, space, core = task.backlog, task.space, task.scheduler.core
        clock, mmu = core.clock, core.mmu
        self.heap.serve(backlog)
        end = batch.count
        if self.pause_at > self.n_done:
            end = min(end, batch.position + self.pause_at - self.n_done)
        while not backlog.pending and clock.now < clock.horizon and batch.position < end:
            if batch.position & (_REACH - 1) == 0 and self.heap.usage.n_cells > _FEW_CELLS:
                self._read_ahead()
            self._perform()
            backlog.pay_cycles(clock)
            if backlog.total_cycles == 0:
                mmu.run(backlog, space)

    def _read_ahead(self) -> None:
        """Speed: bring what the next frees will read into the host's caches.

        It saves about a seventh of the time with 100,000 live cells or more.
        """
        batch, cells, coming = self.batch, self.cells, self.coming
        n: i64 = 0
        for i in range(batch.position, min(batch.position + _REACH, batch.count)):
            slot = batch.slots[i]
            if batch.kinds[i] != ALLOC and slot < len(cells):
                coming[n] = cells[slot]
                n += 1
        self.heap.requests.read_ahead(coming, n)
        for shadow in self.heap.allocator.shadows:
            shadow.read_ahead(coming, n)

    def _perform(self) -> None:
        batch, heap = self.batch, self.heap
        i = batch.position
        kind, slot, size = batch.kinds[i], batch.slots[i], batch.sizes[i]
        batch.position = i + 1
        self.n_done += 1
        while slot >= len(self.cells):
            self.cells = append(self.cells, _DEAD)
            self.lines = append(self.lines, 0)
        cell = self.cells[slot]
        if kind == FREE:
            if cell != _DEAD:
                heap.release(cell)
            self.cells[slot] = _DEAD
        elif kind == ALLOC or (kind == REALLOC and cell == _DEAD):
            self._count_request(size)
            self.lines[slot] = batch.lines[i]
            self.cells[slot] = heap.place(size)
        elif kind == REALLOC:
            self._count_request(size)
            self.cells[slot] = heap.resize(cell, size)
        elif kind == FAILED_THEN:
            heap.refuse(size, "recorded")
        elif cell != NULL:
            address = heap.arena.address + int(cell)
            right: i64 = WRITE if kind == FILL else READ
            self.task.backlog.access(address, min(size, MAX_ACCESS_BYTES), right | INCIDENTAL)

    def _count_request(self, size: i64) -> None:
        self.n_requests += 1
        if self.n_requests & 1023 == 0:
            poll()
        if size >= self.heap.arena.limit:  # where RHeap might panic instead
            raise self._too_large(size)

    def _too_large(self, size: i64) -> GuestError:
        error, most = self.heap.refuse(size), format_size(MAX_HEAP)
        limit = f"heap.max is {format_size(self.heap.config.max)}, and can be {most} at most"
        return GuestError(error.code, f"{error.cause}; {limit}")

    def _end(self) -> None:
        """The cells that are left share one origin, and so make one finding."""
        self.source.close()
        lines: dict[int, int] = {}
        self.origin.trace_lines = lines
        for slot in range(len(self.cells)):
            cell = self.cells[slot]
            if cell >= 0:
                self.heap.provenance.note_alloc(cell, self.origin)
                size, line = int(self.heap.requests.get(cell)) - 1, int(self.lines[slot])
                if 0 < line < lines.get(size, line + 1):
                    lines[size] = line
