# compiled
"""A heap as its users see it: addresses, errors, costs and events, over any allocator."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import HEAP
from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError, Panic, cpu_fault
from emu.base.events import EventLog, Record
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, FREED_FILL, Allocator
from emu.heap.arena import Arena
from emu.heap.failures import Attempts, SimulatedFailures
from emu.heap.findings import Leak, report_failure, report_leaks
from emu.heap.marks import MarkLevels
from emu.heap.origin import CallSite, Origin
from emu.heap.provenance import Provenance
from emu.heap.shadow import Shadow
from emu.heap.usage import HeapUsage
from emu.vm.backlog import Backlog

NULL: Final = -2  # the cell that some allocators give for no bytes
_FAR: Final = 1 << 40


@final
class Heap:
    """Each operation is charged to the backlog last given to `serve`.

    `alloc`, `realloc` and `free` take any address from the guest. Beneath them `place`, `resize`
    and `release` take only live cells, by offset, and keep no origins: they are for long streams.
    An `origin` given with an address is that of the cell which the pointer was made for. It tells
    a stale pointer from a good one after the address has been used again. A `call` is the
    innermost in progress, for findings to name.
    """

    def __init__(self, name: str, arena: Arena, config: HeapConfig, log: EventLog) -> None:
        self.name = name
        self.arena: Final = arena
        self.config = config
        arena.ceiling = min(arena.limit, config.max)
        self.allocator: Final[Allocator] = config.allocator.create(arena, config)
        self.log: Final = log
        self.call_cycles: i64 = config.call_cycles
        self.search_cycles: i64 = config.search_cycles
        self.has_collector = config.collector.kind is not None
        self.fills = config.debug and not self.allocator.handles_misuse
        self.align: i64 = config.align
        self.requests: Final = Shadow(config.align)  # by live cell: 1 more than the bytes asked for
        self.usage: Final = HeapUsage(name, self.allocator, log)
        self.provenance: Final = Provenance(name, arena.address, config.align, log)
        self.marks = MarkLevels()
        self.failures: SimulatedFailures | None = None
        self.attempts = Attempts()  # the registry replaces it with the run's
        self.on_first_alloc: Callable[[], object] | None = None
        self.storage: object = None  # the storage class of its objects, which a layer above makes
        self.n_allocs: i64 = 0
        self.n_reallocs: i64 = 0
        self.n_frees: i64 = 0
        self.n_failures: i64 = 0
        self.n_steps: i64 = 0
        self.requested_bytes: i64 = 0
        self.leaked_cells = 0
        self.leaked_bytes = 0
        self.allocated: Final = log.channel("heap.alloc")
        self.reallocated: Final = log.channel("heap.realloc")
        self.freed: Final = log.channel("heap.free")

    def serve(self, backlog: Backlog) -> None:  # inline
        self.arena.backlog = backlog

    # By address.

    def alloc(self, size: i64, zero: bool = False, origin: Origin | None = None) -> int:
        """The payload's address. Raises GuestError if there is no room."""
        cell = self.place(size, origin is not None and origin.exempt)
        if cell != NULL:
            self.provenance.note_alloc(cell, origin or self.here())
            if zero:
                self.arena.fill(cell, size, 0)
        return self._address(cell)

    def realloc(
        self,
        address: int,
        size: i64,
        may_move: bool = True,
        origin: Origin | None = None,
        call: CallSite | None = None,
    ) -> int:
        """The cell keeps its first origin. On GuestError it is as it was."""
        if address == 0:
            if not may_move:
                raise self.refuse(size, "immovable")
            return self.alloc(size, False, origin)
        if size == 0 and self.allocator.null_for_zero:
            self.free(address, None, call)
            return 0
        old = self._cell_at(address)
        request = self._request(old)
        if request < 0 and not self._passes_misuse("use_after_free", old, None, call):
            return self.alloc(size, False, origin)
        length = self.allocator.alloc_len(old)
        cell = self.resize(old, size, may_move, origin is not None and origin.exempt)
        if request < 0:
            self.provenance.note_alloc(cell, origin or self.here())
        elif cell != old:
            first = self.provenance.note_free(old, length, request, call, True)
            self.provenance.note_move(first, cell, self.allocator.alloc_len(cell))
        return self._address(cell)

    def free(
        self, address: int, origin: Origin | None = None, call: CallSite | None = None
    ) -> None:
        """Null is ignored. A freed cell makes a finding, and what was never a cell a panic."""
        if address == 0:
            return
        cell = self._cell_at(address)
        request = self._request(cell)
        if request >= 0:
            if origin is not None and origin.fate is not None:
                self.provenance.is_stale("double_free", cell, origin, call)
            length = self.allocator.alloc_len(cell)
            self.release(cell)
            self.provenance.note_free(cell, length, request, call)
        elif self._passes_misuse("double_free", cell, origin, call):
            self.release(cell)
        else:
            self._charge()

    def holds(self, address: int) -> bool:
        """Whether the address is in the range that this heap can grow over."""
        return 0 <= address - self.arena.address < self.arena.limit

    def origin_of(self, address: int) -> Origin | None:
        """Of the live cell that starts there. None for null."""
        return self.provenance.origin_of(address - self.arena.address)

    def check_use(
        self, address: int, origin: Origin | None = None, call: CallSite | None = None
    ) -> None:
        """Make the `use_after_free` finding if the address lies in a freed cell."""
        self.provenance.is_stale("use_after_free", address - self.arena.address, origin, call)

    def alloc_len(self, address: int) -> i64:
        cell = self._cell_at(address)
        if self._request(cell) < 0 and not self._passes_misuse("use_after_free", cell, None, None):
            return 0
        return self.allocator.alloc_len(cell)

    def here(self) -> Origin:
        """The origin of a cell that the current line allocates, with no call chain."""
        return Origin(self.log.thread or "", self.log.line, None)

    # By cell.

    def place(self, size: i64, exempt: bool = False) -> i64:
        """The new cell, or NULL; or GuestError. `emu oom` never fails an `exempt` request."""
        self._attempt(size, exempt)
        cell: i64 = NULL
        if size > 0 or not self.allocator.null_for_zero:
            if self.usage.payload + size <= self.usage.peak_payload:
                self.usage.before_change()
            cell = self.allocator.alloc(size)
        steps = self._charge()
        if cell == FAILED:
            raise self.refuse(size)
        if self.n_allocs == 0 and self.on_first_alloc is not None:
            self.on_first_alloc()
        self.n_allocs += 1
        if cell != NULL:
            self._enter(cell, size)
            if self.marks.level > 0:
                self.marks.stamp(cell, self.marks.level)
        if self.allocated.note():
            self.allocated.write(self._describe(cell, size, steps))
        self.usage.count_operation()
        return cell

    def resize(self, old: i64, size: i64, may_move: bool = True, exempt: bool = False) -> i64:
        """The cell's new offset. On GuestError it is as it was."""
        request = self._request(old)
        if request < 0 and not self.allocator.handles_misuse:
            return self.place(size, exempt)
        usable, header = self.allocator.alloc_len(old), self.allocator.header_of(old)
        if size > usable:
            self._attempt(size, exempt)
        if self.usage.payload + size - request <= self.usage.peak_payload:
            self.usage.before_change()
        cell = self.allocator.realloc(old, size, may_move)
        steps = self._charge()
        if cell == FAILED:
            raise self.refuse(size, "" if may_move else "immovable")
        self.n_reallocs += 1
        if request >= 0:
            self.requests.put(old, 0)
            self.usage.remove(request, usable, header)
        self._enter(cell, size)
        if self.marks.used:
            self.marks.stamp(cell, self.marks.remove(old))
        if self.reallocated.note():
            source = {"from": hex(self._address(old))}
            self.reallocated.write(self._describe(cell, size, steps) | source)
        self.usage.count_operation()
        return cell

    def release(self, cell: i64) -> None:
        request = self._request(cell)
        if request >= 0:
            self.usage.before_change()
            usable = self.allocator.alloc_len(cell)
            header = self.allocator.header_of(cell)
            if self.fills:
                self.arena.fill(cell, usable, FREED_FILL)
            self.allocator.free(cell)
            self.requests.put(cell, 0)
            self.usage.remove(request, usable, header)
            if self.marks.used:
                self.marks.remove(cell)
        elif self.allocator.handles_misuse:
            self.allocator.free(cell)
        steps = self._charge()
        self.n_frees += 1
        if self.freed.note():
            fields: Record = {"heap": self.name, "address": hex(self._address(cell))}
            self.freed.write(fields | {"request": max(request, 0), "steps": steps})
        self.usage.count_operation()

    def refuse(self, size: i64, reason: str = "") -> GuestError:
        """Count and log a failed request. By default the reason is `exhausted` or `fragmented`."""
        self.n_failures += 1
        failure = report_failure(self.log, self.name, size, self.room(), reason)
        total, largest, reason = failure["free"], failure["largest"], failure["reason"]
        cause = f"heap {self.name} has no room for {size:,} bytes"
        if reason == "simulated":
            cause = f"a simulated failure of a request for {size:,} bytes"
        elif reason == "immovable":
            cause += " without moving the cell"
        else:
            cause += f": it is {reason}, with {total:,} free, at most {largest:,} together, "
            cause += "and cannot grow enough"
        return GuestError(NO_MEMORY, cause)

    # The whole heap.

    def compress(self) -> i64:
        """Give back what is free at the top, and return how many bytes that was."""
        self.usage.before_change()
        released = self.allocator.compress()
        self._charge()
        self.log.emit("heap.compress", {"heap": self.name, "released": released})
        return released

    def base(self) -> int:
        return self._address(self.allocator.base)

    def charge_walk(self, n_cells: i64) -> None:  # inline
        """Charge for one call that visits so many cells."""
        self.arena.backlog.owe(HEAP, self.call_cycles + n_cells * self.search_cycles)

    def room(self) -> list[int]:
        """What each free cell could hold."""
        header = int(self.allocator.header)
        return [length - header for length in self.allocator.free_lengths()]

    def mark(self) -> None:
        self.marks.level += 1
        self.log.emit("heap.mark", {"heap": self.name, "level": self.marks.level})

    def mark_end(self, expected: int = 0) -> None:
        """Panic unless exactly that many live cells were allocated at this level; then leave it."""
        level = self.marks.level
        if level == 0:
            return
        cells = self.marks.current()
        self.log.emit("heap.mark_end", {"heap": self.name, "level": level, "cells": len(cells)})
        if len(cells) != expected:
            cause = f"live cells since the heap's mark: {len(cells):,}, not {expected:,}"
            address = self._address(min(cells)) if cells else 0xC  # as on Symbian: null's payload
            origin = self.origin_of(address)
            if origin is not None:
                cause += f"; the lowest, at {address:#x}, was allocated at line {origin.line}"
            raise Panic(f"ALLOC: {address:x}", 0, cause)
        self.marks.level -= 1

    def check_count(self, expected: int, whole_heap: bool) -> None:
        """Panic unless that many cells are live: at the current level, or in the whole heap."""
        actual = int(self.usage.n_cells)
        if not whole_heap:
            marks = self.marks
            actual = len(marks.current()) if marks.level > 0 else actual - len(marks.stamps)
        if actual != expected:
            where = "in the heap" if whole_heap else "since the heap's mark"
            cause = f"live cells {where}: {actual:,}, not {expected:,}"
            raise Panic("ALLOC COUNT", expected * 65536 + actual, cause)

    def unfreed(self) -> list[Leak]:
        """The live cells that would be leaks if the heap died now."""
        leaks: list[Leak] = []
        for cell in self.requests.offsets() if self.usage.n_cells > 0 else []:
            origin = self.provenance.origin_of(cell)
            if origin is None or not origin.exempt:
                leaks.append(Leak(self._address(cell), int(self._request(cell)), origin))
        return leaks

    def die(self) -> None:
        """Report what is still live as leaked."""
        if self.usage.n_operations > 0:
            self.usage.sample()
        self.report(self.unfreed())

    def report(self, leaks: list[Leak]) -> None:
        """Make the findings for these cells, and count them as the heap's leaks."""
        self.leaked_bytes = sum([leak.size for leak in leaks])
        self.leaked_cells = len(leaks)
        report_leaks(self.log, self.name, leaks)

    def totals(self) -> dict[str, int]:
        """The figures that can be summed over heaps."""
        usage = self.usage
        usage.measure_peak()
        return {
            "heap.allocs": self.n_allocs,
            "heap.reallocs": self.n_reallocs,
            "heap.frees": self.n_frees,
            "heap.failures": self.n_failures,
            "heap.requested_bytes": self.requested_bytes,
            "heap.search_steps": self.n_steps,
            "heap.peak_payload": usage.peak_payload,
            "heap.peak_size": usage.peak_size,
            "heap.leaked_cells": self.leaked_cells,
            "heap.leaked_bytes": self.leaked_bytes,
            "allocated": usage.allocated_at_peak,
            "free": usage.free_at_peak,
            "largest": usage.largest_at_peak,
        }

    def _address(self, cell: i64) -> int:  # inline
        return 0 if cell == NULL else self.arena.address + int(cell)

    def _cell_at(self, address: int) -> i64:  # inline
        offset = address - self.arena.address
        if not -_FAR < offset < _FAR or offset == NULL:
            raise cpu_fault(f"{address:#x} is outside heap {self.name}")
        return offset

    def _request(self, cell: i64) -> i64:  # inline
        """Negative if it is not a live cell."""
        if cell & (self.align - 1):
            return -1
        return self.requests.get(cell) - 1

    def _passes_misuse(
        self, kind: str, cell: i64, origin: Origin | None, call: CallSite | None
    ) -> bool:
        """For what is not a live cell: whether to pass it to the allocator all the same."""
        stale = self.provenance.is_stale(kind, cell, origin, call)
        if not (stale or self.allocator.handles_misuse):
            raise Panic("USER", 42, f"{self._address(cell):#x} is not a cell of heap {self.name}")
        return self.allocator.handles_misuse

    def may_fail_next(self) -> bool:
        """False if it is certain that the next attempt gets no simulated failure."""
        return self.failures is not None or self.attempts.count + 1 == self.attempts.fail_at

    def fails_attempt(self, exempt: bool) -> bool:  # inline
        """Count an attempt to allocate, and say whether it gets a simulated failure."""
        fails = self.failures is not None and self.failures.fails()
        return (not exempt and self.attempts.fails(self.log.line)) or fails

    def _attempt(self, size: i64, exempt: bool) -> None:  # inline
        if self.fails_attempt(exempt):
            self._charge()
            raise self.refuse(size, "simulated")

    def _charge(self) -> i64:  # inline
        """Charge for the call just made, and return how many cells it visited."""
        steps = self.allocator.n_steps - self.n_steps
        self.n_steps += steps
        self.charge_walk(steps)
        return steps

    def _enter(self, cell: i64, size: i64) -> None:
        usable = self.allocator.alloc_len(cell)
        self.requests.put(cell, size + 1)
        self.requested_bytes += size
        self.usage.add(size, usable, self.allocator.header_of(cell))
        if self.provenance.freed.used:
            self.provenance.freed.put(cell, cell + usable, None)

    def _describe(self, cell: i64, size: i64, steps: i64) -> Record:
        return {
            "heap": self.name,
            "address": hex(self._address(cell)),
            "request": size,
            "header": 0 if cell == NULL else self.allocator.header_of(cell),
            "padding": 0 if cell == NULL else self.allocator.alloc_len(cell) - size,
            "steps": steps,
        }
