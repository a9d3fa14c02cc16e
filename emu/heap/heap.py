# compiled
"""A heap as its users see it: addresses, errors, costs and events, over any allocator."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import HEAP
from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError, cpu_fault
from emu.base.events import EventLog, Record
from emu.base.intmap import ABSENT, IntMap
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator
from emu.heap.arena import Arena
from emu.vm.backlog import Backlog

_FAR: Final = 1 << 40


@final
class Heap:
    """Each operation is charged to the backlog last given to `serve`."""

    def __init__(self, name: str, arena: Arena, config: HeapConfig, log: EventLog) -> None:
        self.name = name
        self.arena = arena
        self.allocator: Allocator = config.allocator.create(arena, config)
        self.log = log
        self.call_cycles: i64 = config.call_cycles
        self.search_cycles: i64 = config.search_cycles
        self.requests = IntMap()  # by live cell: the bytes asked for
        self.payload: i64 = 0
        self.peak_payload: i64 = 0
        self.peak_size = self.allocator.size()
        self.n_allocs: i64 = 0
        self.n_reallocs: i64 = 0
        self.n_frees: i64 = 0
        self.n_failures: i64 = 0
        self.n_steps: i64 = 0
        self.allocated = log.channel("heap.alloc")
        self.reallocated = log.channel("heap.realloc")
        self.freed = log.channel("heap.free")

    def serve(self, backlog: Backlog) -> None:
        self.arena.backlog = backlog

    def alloc(self, size: i64, zero: bool = False) -> int:
        """The payload's address. Raises GuestError if there is no room."""
        cell = self.allocator.alloc(size)
        steps = self._charge()
        if cell == FAILED:
            raise self._failure(size)
        if zero:
            self.arena.fill(cell, size, 0)
        self.n_allocs += 1
        self._enter(cell, size)
        if self.allocated.note():
            self.allocated.write(self._describe(cell, size, steps))
        return self.arena.address + int(cell)

    def realloc(self, address: int, size: i64, may_move: bool = True) -> int:
        """On GuestError the cell is as it was."""
        if address == 0:
            if not may_move:
                raise self._failure(size)
            return self.alloc(size)
        old = self._cell_at(address)
        cell = self.allocator.realloc(old, size, may_move)
        steps = self._charge()
        if cell == FAILED:
            raise self._failure(size)
        self.n_reallocs += 1
        self._leave(old)
        self._enter(cell, size)
        if self.reallocated.note():
            self.reallocated.write(self._describe(cell, size, steps) | {"from": hex(address)})
        return self.arena.address + int(cell)

    def free(self, address: int) -> None:
        if address == 0:
            return
        cell = self._cell_at(address)
        self.allocator.free(cell)
        steps = self._charge()
        self.n_frees += 1
        size = self._leave(cell)
        if self.freed.note():
            self.freed.write(
                {"heap": self.name, "address": hex(address), "request": size, "steps": steps}
            )

    def compress(self) -> i64:
        released = self.allocator.compress()
        self._charge()
        self.log.emit("heap.compress", {"heap": self.name, "released": released})
        return released

    def alloc_len(self, address: int) -> i64:
        return self.allocator.alloc_len(self._cell_at(address))

    def base(self) -> int:
        return self.arena.address + int(self.allocator.base)

    def payload_lengths(self, free: bool) -> list[int]:
        """What each free cell could hold, or each allocated one does."""
        header = int(self.allocator.header)
        return [cell.length - header for cell in self.allocator.cells() if cell.free == free]

    def _cell_at(self, address: int) -> i64:
        offset = address - self.arena.address
        if not -_FAR < offset < _FAR:
            raise cpu_fault(f"{address:#x} is nowhere near heap {self.name}")
        return offset

    def _charge(self) -> i64:
        """Charge for the call just made, and return how many cells it visited."""
        steps = self.allocator.n_steps - self.n_steps
        self.n_steps += steps
        self.arena.backlog.owe(HEAP, self.call_cycles + steps * self.search_cycles)
        return steps

    def _enter(self, cell: i64, size: i64) -> None:
        self.requests.put(cell, size)
        self.payload += size
        if self.payload > self.peak_payload:
            self.peak_payload = self.payload
        extent = self.allocator.size()
        if extent > self.peak_size:
            self.peak_size = extent

    def _leave(self, cell: i64) -> i64:
        size = self.requests.get(cell)
        if size == ABSENT:
            return 0
        self.requests.remove(cell)
        self.payload -= size
        return size

    def _describe(self, cell: i64, size: i64, steps: i64) -> Record:
        return {
            "heap": self.name,
            "address": hex(self.arena.address + int(cell)),
            "request": size,
            "header": self.allocator.header,
            "padding": self.allocator.alloc_len(cell) - size,
            "steps": steps,
        }

    def _failure(self, size: i64) -> GuestError:
        self.n_failures += 1
        lengths = self.payload_lengths(True)
        total, largest = sum(lengths), max(lengths, default=0)
        fields: Record = {"heap": self.name, "request": size, "free": total, "largest": largest}
        self.log.emit("heap.fail", fields)
        return GuestError(
            NO_MEMORY,
            f"heap {self.name} has no room for {size:,} bytes: {total:,} are free, "
            f"at most {largest:,} together, and it cannot grow enough",
        )

    def metrics(self) -> dict[str, int]:
        return {
            "heap.allocs": self.n_allocs,
            "heap.reallocs": self.n_reallocs,
            "heap.frees": self.n_frees,
            "heap.failures": self.n_failures,
            "heap.search_steps": self.n_steps,
            "heap.peak_payload": self.peak_payload,
            "heap.peak_size": self.peak_size,
        }
