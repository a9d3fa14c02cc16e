# compiled
"""A recorded process's heap: as it was, or with its cells placed by another allocator."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import KERNEL
from emu.base.events import EventLog, Record
from emu.base.extents import Extents
from emu.base.intmap import ABSENT
from emu.config.heap import MAX_HEAP
from emu.config.schema import Config
from emu.heap.arena import Arena, round_up
from emu.heap.heap import Heap
from emu.kernel.kernel import Kernel
from emu.runtime.recordings.cells import Cells
from emu.traces.recordings.records import (
    ADVISE,
    ALLOCATE_ZEROS,
    FREE,
    INSPECT,
    MAP,
    PROTECT,
    REALLOCATE,
    REMAP,
)
from emu.vm.access import INCIDENTAL, WRITE
from emu.vm.backlog import Backlog
from emu.vm.content import Content

_FIRST_ARENA: Final = 1 << 38  # above all that valgrind gives a program
_ZEROED_AT_ONCE: Final = 4096
_FROM_ALLOCATOR: Final = ("heap.search_steps", "heap.peak_size", "allocated", "free", "largest")


@final
class Call:
    """A thread's call to the allocator, from its start to its return."""

    def __init__(self) -> None:
        self.purpose: i64 = 0
        self.address: i64 = 0
        self.cell: i64 = ABSENT  # at that address
        self.size: i64 = 0
        self.alignment: i64 = 0
        self.site: i64 = 0


@final
class RecordedHeap:
    """Its counts are the program's own, whichever allocator places the cells.

    Another allocator works in an arena of its own, and charges `backlog`. A forked child gets a new
    arena, and the cells that it inherits stay where they are.
    """

    def __init__(
        self, name: str, parent: "RecordedHeap | None", kernel: Kernel, backlog: Backlog
    ) -> None:
        config, log = kernel.config, kernel.log
        self.name = name
        self.registry = kernel.heaps
        self.backlog: Final = backlog
        self.released: tuple[int, int] | None = None  # the start and size that the arena gave back
        self.call_cycles: i64 = config.kernel.call_cycles
        self.replaced = config.heap.allocator.kind is not None
        self.cells: Final[Cells] = Cells(self.replaced) if parent is None else parent.cells.copy()
        self.base: i64 = _FIRST_ARENA if parent is None else parent.base + MAX_HEAP
        self.committed = 0
        self.used_to: i64 = 0  # above this, the arena is still zero
        self.extent = Extents()  # what the recorded allocator has mapped for writing
        self.peak_extent = 0
        self.payload: i64 = 0
        self.n_cells: i64 = 0
        self.peak_payload: i64 = 0
        self.requested_bytes: i64 = 0
        self.n_allocs: i64 = 0
        self.n_reallocs: i64 = 0
        self.n_frees: i64 = 0
        self.n_failures: i64 = 0
        self.leaks = False
        self.log = log
        self.allocated: Final = log.channel("heap.alloc")
        self.reallocated: Final = log.channel("heap.realloc")
        self.freed: Final = log.channel("heap.free")
        self.heap = self._make_heap(config, log) if self.replaced else None
        facts: Record = {"allocator": config.heap.allocator.name}
        if self.heap is not None:
            facts["base"] = hex(self.heap.base())
            log.emit("heap.start", {"heap": name, **facts, "size": self.heap.allocator.size()})
        self.registry.add_collector(name, facts, self.totals)

    def _make_heap(self, config: Config, log: EventLog) -> Heap:
        page_size = config.mmu.page_size
        limit = round_up(config.heap.max, page_size)
        arena = Arena(Content(0), 0, int(self.base), limit, page_size, self._commit)
        arena.bytes_per_cycle = config.memory.copy_bytes_per_cycle
        arena.resize(config.heap.min)
        heap = Heap(self.name, arena, config.heap, log)
        heap.serve(self.backlog)
        arena.tracked = config.heap.track_accesses
        return heap

    def _commit(self, size: int) -> bool:
        self.backlog.owe(KERNEL, self.call_cycles)
        if size < self.committed:
            self.used_to = min(self.used_to, i64(size))
            self.released = (int(self.base) + size, self.committed - size)
        self.committed = size
        return True

    def begin(self, call: Call) -> None:
        """Another thread may be given the address before this call returns."""
        call.cell = ABSENT
        if call.address > 0:
            call.cell = self.cells.detach(call.address)

    def finish(self, call: Call, result: i64) -> i64:
        """The cell that the call made, or ABSENT. Raises GuestError if there is no room for it."""
        old = call.cell
        if call.purpose == FREE or (call.purpose == REALLOCATE and result == call.size == 0):
            if old != ABSENT:
                self._free(old)
        elif call.purpose == INSPECT:
            if old != ABSENT:
                self.cells.attach(old)
                self.cells.widen(old, max(result, self.cells.size(old)))
        elif result == 0:
            self.n_failures += 1
            self.log.emit("heap.fail", self._failure(call.size))
            if old != ABSENT:
                self.cells.attach(old)
        else:
            return self._place(call, result)
        return ABSENT

    def note_mapping(self, tag: i64, fields: tuple[int, ...]) -> None:
        """The recorded allocator has changed the address space."""
        start, end = fields[0], fields[0] + fields[1]
        if tag in (MAP, PROTECT) and fields[2] & WRITE:
            self.extent.add(start, end)
        elif tag != ADVISE:
            self.extent.remove(start, end)
        if tag == REMAP:
            self.extent.add(fields[2], fields[2] + fields[3])
        self.peak_extent = max(self.peak_extent, self.extent.size)

    def close(self, leaks: bool) -> None:
        """With `leaks`, the cells that are left count as leaked."""
        self.leaks = leaks
        self.registry.remove_collector(self.name)

    def totals(self) -> dict[str, int]:
        totals = {
            "heap.allocs": int(self.n_allocs),
            "heap.reallocs": int(self.n_reallocs),
            "heap.frees": int(self.n_frees),
            "heap.failures": int(self.n_failures),
            "heap.requested_bytes": int(self.requested_bytes),
            "heap.peak_payload": int(self.peak_payload),
            "heap.peak_size": self.peak_extent,
            "heap.leaked_cells": int(self.n_cells) * self.leaks,
            "heap.leaked_bytes": int(self.payload) * self.leaks,
        }
        if self.heap is not None:
            own = self.heap.totals()
            totals.update({name: own[name] for name in _FROM_ALLOCATOR})
            totals["heap.failures"] += own["heap.failures"]
        return totals

    def _place(self, call: Call, address: i64) -> i64:
        old, size, heap = call.cell, call.size, self.heap
        shift: i64 = 0
        offset: i64 = 0
        if heap is not None:
            offset = self._request(heap, call)
            shift = round_up(self.base + offset, max(call.alignment, 1)) - address
        elif old == ABSENT:
            if self.allocated.note():
                self.allocated.write(self._describe(address, size))
        elif self.reallocated.note():
            self.reallocated.write(self._describe(address, size) | {"from": hex(call.address)})
        if old == ABSENT:
            self.n_allocs += 1
        else:
            self.n_reallocs += 1
            self._remove(old)
        self.n_cells += 1
        self.payload += size
        self.requested_bytes += size
        self.peak_payload = max(self.peak_payload, self.payload)
        return self.cells.add(address, size, call.site, shift, self.base + offset)

    def _request(self, heap: Heap, call: Call) -> i64:
        """A stricter alignment than the heap's is met by asking for more."""
        size = max(call.size, 1)
        if call.alignment > heap.config.align:
            size += call.alignment
        if size >= heap.arena.limit:
            raise heap.refuse(size)
        if call.cell != ABSENT and self._is_own(call.cell):
            offset = heap.resize(self.cells.home(call.cell) - self.base, size)
        else:
            offset = heap.place(size)
        if call.purpose == ALLOCATE_ZEROS:
            end = min(offset + size, self.used_to)
            for at in range(offset, end, _ZEROED_AT_ONCE):
                n_bytes = min(end - at, _ZEROED_AT_ONCE)
                self.backlog.access(int(self.base + at), n_bytes, WRITE | INCIDENTAL)
        self.used_to = max(self.used_to, offset + size)
        return offset

    def _free(self, cell: i64) -> None:
        self.n_frees += 1
        if self.heap is not None and self._is_own(cell):
            self.heap.release(self.cells.home(cell) - self.base)
        elif self.freed.note():
            address = hex(self.cells.start(cell) + self.cells.shift(cell))
            request = int(self.cells.size(cell))
            self.freed.write(
                {"heap": self.name, "address": address, "request": request, "steps": 0}
            )
        self._remove(cell)

    def _remove(self, cell: i64) -> None:
        if self._is_own(cell):
            self.n_cells -= 1
            self.payload -= self.cells.size(cell)
        self.cells.remove(cell)

    def _is_own(self, cell: i64) -> bool:
        """If not, it came from the parent."""
        return self.cells.home(cell) >= self.base

    def _describe(self, address: i64, size: i64) -> Record:
        known: Record = {"heap": self.name, "address": hex(address), "request": size}
        return known | {"header": 0, "padding": 0, "steps": 0}

    def _failure(self, size: i64) -> Record:
        return {"heap": self.name, "request": size, "free": 0, "largest": 0, "reason": "recorded"}
