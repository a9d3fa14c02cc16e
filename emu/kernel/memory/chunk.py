"""A chunk: a reserved range of addresses, some pages of which are committed."""

from dataclasses import dataclass

from emu.base.clock import KERNEL
from emu.base.codes import NO_MEMORY, OVERFLOW
from emu.base.errors import GuestError
from emu.base.units import format_size
from emu.kernel.addresses import AddressMap
from emu.kernel.memory.services import MemoryServices
from emu.kernel.model import Zone
from emu.kernel.objects import KernelObject
from emu.kernel.owner import Owner
from emu.vm.access import FETCH, READ, WRITE
from emu.vm.spaces.region import ANONYMOUS, FIXED, IMAGE, MemoryObject, Region

NEW_BYTE = 0x03
DATA_RIGHTS = READ | WRITE
CODE_RIGHTS = READ | FETCH


@dataclass
class Mapping:
    """A chunk as one process sees it."""

    region: Region
    n_handles: int = 0


class Chunk(KernelObject):
    """Offsets and sizes are in bytes. It starts mapped in the process that makes it.

    It reserves addresses for its whole maximum, or else just for `reserve`. It never moves.
    A `counted` chunk is one of the few that the moving model allows a process. With an
    `order`, its pages are large ones of 2 ** order, though it still counts in small ones.
    """

    def __init__(
        self,
        memory: MemoryServices,
        process: Owner,
        name: str,
        zone: Zone,
        max_size: int,
        rights: int = DATA_RIGHTS,
        *,
        reserve: int | None = None,
        fill: int = NEW_BYTE,
        counted: bool = True,
        order: int = 0,
        global_entries: bool = False,
    ) -> None:
        super().__init__(memory.objects, "chunk", name)
        self.memory = memory
        self.page_shift = memory.vm.page_shift
        self.zone = zone
        self.order = order
        self.global_entries = global_entries
        pages = memory.model.pages(zone)
        self.zone_pages = range(pages.start, pages.stop, max(pages.step, 1 << order))
        self.counted = counted
        unit = self.zone_pages.step << self.page_shift
        self.max = max_size + -max_size % unit
        self.reserved = self.max
        if reserve is not None:
            self.reserved = min(self.pages(max(reserve, 1)) << self.page_shift, self.max)
        kind = (
            FIXED if not memory.vm.demand_paged else IMAGE if rights == CODE_RIGHTS else ANONYMOUS
        )
        self.backing = MemoryObject(f"chunk {name}", kind, fill, order)
        self.mappings: dict[Owner, Mapping] = {}
        self.first: int | None = None  # its page in the process that made it
        try:
            self.first = self.map(process, rights).region.first
        except GuestError:
            self.table.heap.free(self.cell)
            raise
        self.base: int = self.first << self.page_shift
        self._log("chunk.create", 0, self.reserved)

    @property
    def size(self) -> int:
        return self.backing.committed.size << self.page_shift

    def pages(self, size: int) -> int:
        return -self.page_at(-size)

    def page_at(self, offset: int) -> int:
        return offset >> self.page_shift + self.order << self.order

    def commit(self, start: int, end: int) -> None:
        """Commit each page that the range touches. On NoMemory the chunk is unchanged."""
        n_pages = self.memory.vm.commit(self.backing, self.page_at(start), self.pages(end))
        if n_pages:
            self._log("chunk.commit", start, n_pages << self.page_shift)
        if not self.backing.pageable and self.memory.config.kernel.charge_fill:
            filling = n_pages * self.memory.config.fill_cycles
            self.memory.scheduler.core.current.backlog.owe(KERNEL, filling)

    def decommit(self, start: int, end: int) -> None:
        n_pages = self.memory.vm.decommit(self.backing, self.page_at(start), self.pages(end))
        if n_pages:
            self._log("chunk.decommit", start, n_pages << self.page_shift)

    def enlarge(self, size: int) -> None:
        """Reserve up to `size` in each process that maps it. On NoMemory nothing changes."""
        old, new = self.pages(self.reserved), self.pages(size)
        if new <= old:
            return
        places = [(self._addresses(p), each.region) for p, each in self.mappings.items()]
        for addresses, region in places:
            end = region.first + new
            if end > self.zone_pages.stop or not addresses.is_free(region.end, end):
                raise GuestError(NO_MEMORY, f"the addresses above chunk {self.name} are taken")
        for addresses, region in places:
            region.end = region.first + new
            addresses.reserved.add(region.first, region.end)
        self.reserved = new << self.page_shift
        self._log("chunk.reserve", 0, self.reserved)

    def map(self, process: Owner, rights: int) -> Mapping:
        limit = self.memory.model.max_chunks
        if self.counted and process.n_chunks == limit:
            raise GuestError(OVERFLOW, f"this memory model allows a process {limit} chunks")
        n_pages = self.pages(self.reserved)
        first = self.first if self.zone.common else None
        if first is None:
            first = self._addresses(process).claim(self.zone_pages, n_pages, self.pages(self.max))
        if first is None:
            room = f"no free range of {format_size(self.reserved)}"
            raise GuestError(NO_MEMORY, f"the {self.zone.title} addresses have {room}")
        region = Region(self.backing, first, first + n_pages, rights)
        region.is_global = self.global_entries
        self.memory.vm.map(process.space, region)
        process.n_chunks += self.counted
        mapping = self.mappings[process] = Mapping(region)
        return mapping

    def unmap(self, process: Owner) -> None:
        region = self.mappings.pop(process).region
        self.memory.vm.unmap(region)
        process.n_chunks -= self.counted
        if not self.zone.common:
            process.addresses.release(region.first, region.end)

    def destroy(self) -> None:
        self.decommit(0, self.reserved)
        for process in list(self.mappings):
            self.unmap(process)
        if self.zone.common:
            first = self.base >> self.page_shift
            self.memory.addresses.release(first, first + self.pages(self.reserved))
        self._log("chunk.destroy", 0, self.reserved)

    def _addresses(self, process: Owner) -> AddressMap:
        return self.memory.addresses if self.zone.common else process.addresses

    def _log(self, kind: str, offset: int, size: int) -> None:
        fields = {"chunk": self.name, "address": hex(self.base + offset), "size": size}
        self.memory.log.emit(kind, fields)
