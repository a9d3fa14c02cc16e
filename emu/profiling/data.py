# compiled
"""The rows for what an access reaches: its region, and in a scenario its cell, global or stack."""

from typing import Final, cast, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.events import Record
from emu.base.intmap import ABSENT, IntMap
from emu.heap.intervals import IntervalMap
from emu.kernel.kernel import Kernel
from emu.profiling.ledger import ALLOCATIONS, REGIONS, Ledger
from emu.vm.spaces.region import MemoryObject, Region
from emu.vm.spaces.space import AddressSpace

_N_RECENT: Final = 256
_CHUNK: Final = "chunk "


@final
class Area:
    """The regions of one name. `rest` is the allocation row for what no other one holds."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.row: i64 = ledger.row(REGIONS, name)
        self.rest: i64 = ledger.row(ALLOCATIONS, f"(elsewhere in {name.strip('()')})")
        self.chunk = name.removeprefix(_CHUNK) if name.startswith(_CHUNK) else ""
        self.is_data = self.chunk.endswith("/data")


@final
class Areas:
    """Finds an address's area. Mappings change only between batches, so call `forget` then."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger: Final = ledger
        self.by_name: Final[dict[str, Area]] = {}
        self.unmapped: Final = Area(ledger, "(unmapped memory)")
        self.recent: Final = [self.unmapped] * _N_RECENT
        self.pages: Final = vec[i64]([0] * _N_RECENT)
        self.stamps: Final = vec[i64]([0] * _N_RECENT)
        self.stamp: i64 = 1

    def forget(self) -> None:
        self.stamp += 1

    def at(self, space: AddressSpace, page: i64) -> Area:
        i = page & _N_RECENT - 1
        if self.pages[i] != page or self.stamps[i] != self.stamp:
            self.pages[i], self.stamps[i] = page, self.stamp
            self.recent[i] = self._of(space.region_at(page))
        return self.recent[i]

    def _of(self, region: Region | None) -> Area:
        if region is None:
            return self.unmapped
        area = self.by_name.get(region.name)
        if area is None:
            area = self.by_name[region.name] = Area(self.ledger, region.name)
        return area


@final
class _ChunkCells:
    """The cells in one chunk, each with its header, by offset."""

    def __init__(self) -> None:
        self.rows: Final = IntervalMap()
        self.shapes: Final = IntMap()  # by the payload's offset: | header (31) | request (32) |

    def put(self, offset: i64, shape: i64, row: object) -> None:
        self.shapes.put(offset, shape)
        self.rows.put(max(offset - (shape >> 32), 0), offset + (shape & 0xFFFFFFFF), row)

    def remove(self, offset: i64) -> None:
        shape = self.shapes.get(offset)
        if shape != ABSENT:
            self.put(offset, shape, None)
            self.shapes.remove(offset)

    def move(self, old: i64, new: i64) -> None:
        """The collector has yet to read the old place, so that stays the object's until reused."""
        shape = self.shapes.get(old)
        if shape != ABSENT:
            self.put(new, shape, self.rows.find(old - (shape >> 32), old + 1))


@final
class ScenarioData:
    """Follows the events of a scenario's heaps, to know which line allocated each live cell."""

    def __init__(self, ledger: Ledger, kernel: Kernel) -> None:
        self.ledger: Final = ledger
        self.kernel = kernel
        self.word_size: i64 = kernel.config.mmu.word_size
        self.threads: Final = kernel.lifecycle.threads
        self.cells: Final[dict[MemoryObject, _ChunkCells]] = {}

    def allocation(self, space: AddressSpace, area: Area, address: u64) -> i64:
        """The row for an address in a chunk."""
        at = int(address)
        region = space.region_at(at >> space.page_shift)
        assert region is not None
        offset: i64 = at + (region.to_index << space.page_shift)
        cells = self.cells.get(region.backing)
        if cells is not None:
            row = cells.rows.find(offset, offset + 1)
            if row is not None:
                return cast(int, row)
        user = self.threads.get(area.chunk)
        if user is not None:
            if user.stack_base <= at < user.stack_top:
                return self.ledger.row(ALLOCATIONS, f"stack of {area.chunk}")
        elif area.is_data and area.chunk == f"{space.name}/data":
            return self._global(area, offset // self.word_size)
        elif cells is None:
            return self.ledger.row(ALLOCATIONS, region.name)
        return area.rest

    def follow(self, space: AddressSpace, event: Record, row: i64) -> None:
        """Take an event about a cell. `row` is for the cell that it makes, if it makes one."""
        address = int(event["address"], 16)
        region = space.region_at(address >> space.page_shift)
        if region is None:
            return
        cells = self.cells.get(region.backing)
        if cells is None:
            cells = self.cells[region.backing] = _ChunkCells()
        kind, to_offset = event["event"], region.to_index << space.page_shift
        if kind == "gc.move":
            cells.move(int(event["from"], 16) + to_offset, address + to_offset)
        elif kind == "heap.free":
            cells.remove(address + to_offset)
        else:
            if kind == "heap.realloc":
                cells.remove(int(event["from"], 16) + to_offset)
            cells.put(address + to_offset, event["header"] << 32 | event["request"], int(row))

    def _global(self, area: Area, index: i64) -> i64:
        names = list(self.threads[self.kernel.log.thread or ""].process.image.globals)
        return self.ledger.row(ALLOCATIONS, names[index]) if index < len(names) else area.rest
