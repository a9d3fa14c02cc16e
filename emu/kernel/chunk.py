"""A chunk: a reserved range of addresses, some pages of which are committed."""

from typing import TYPE_CHECKING

from emu.base.clock import KERNEL
from emu.kernel.model import Zone
from emu.vm.backlog import FETCH, READ, WRITE
from emu.vm.space import AddressSpace
from emu.vm.store import Region, Store

if TYPE_CHECKING:
    from emu.kernel.kernel import Kernel

NEW_BYTE = 0x03
DATA_RIGHTS = READ | WRITE
CODE_RIGHTS = READ | FETCH


class Chunk:
    """Offsets and sizes are in bytes. Only the kernel server may make or close one."""

    def __init__(
        self, kernel: "Kernel", name: str, space: AddressSpace, zone: Zone, size: int, rights: int
    ) -> None:
        self.kernel = kernel
        self.name = name
        self.page_shift = kernel.vm.page_shift
        n_pages = kernel.model.reservation(self._pages(size))
        first = kernel.model.place(space, zone, n_pages)
        self.cell = kernel.heap.alloc("chunk")
        self.store = Store(NEW_BYTE, kernel.vm.demand_paged, on_disk=rights == CODE_RIGHTS)
        self.region = Region(f"chunk {name}", self.store, first, first + n_pages, rights)
        self.base: int = first << self.page_shift
        self.reserved = n_pages << self.page_shift
        self.references = 1
        kernel.vm.map(space, self.region)
        self._log("chunk.create", 0, self.reserved)

    @property
    def size(self) -> int:
        return self.store.committed.size << self.page_shift

    def commit(self, start: int, end: int) -> None:
        """Commit each page that the range touches. On NoMemory the chunk is unchanged."""
        n_pages = self.kernel.vm.commit(self.store, start >> self.page_shift, self._pages(end))
        if n_pages:
            self._log("chunk.commit", start, n_pages << self.page_shift)
        if not self.store.pageable:
            filling = n_pages * self.kernel.vm.pager.fill_cycles
            self.kernel.scheduler.core.current.backlog.owe(KERNEL, filling)

    def decommit(self, start: int, end: int) -> None:
        n_pages = self.kernel.vm.decommit(self.store, start >> self.page_shift, self._pages(end))
        if n_pages:
            self._log("chunk.decommit", start, n_pages << self.page_shift)

    def close(self) -> None:
        self.references -= 1
        if self.references == 0:
            self.decommit(0, self.reserved)
            self.kernel.vm.unmap(self.region)
            self.kernel.heap.free(self.cell)
            self._log("chunk.destroy", 0, self.reserved)

    def _pages(self, size: int) -> int:
        return -(-size >> self.page_shift)

    def _log(self, kind: str, offset: int, size: int) -> None:
        fields = {"chunk": self.name, "address": hex(self.base + offset), "size": size}
        self.kernel.log.emit(kind, fields)
