"""What a memory model is: where things go in an address space, and the cost of changing one."""

from typing import ClassVar, NamedTuple

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.base.plugins import Option
from emu.base.units import format_size
from emu.config.schema import Config
from emu.vm.mmu import Mmu
from emu.vm.space import AddressSpace


class Zone(NamedTuple):
    """A range of addresses on a 32-bit machine. A wider machine stretches it in proportion."""

    title: str
    start: int
    end: int


class MemoryModel:
    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}
    data: ClassVar[Zone]
    code: ClassVar[Zone]

    def __init__(self, config: Config) -> None:
        self.mmu = config.mmu
        # Reservations are whole sections: what one entry of a page directory covers on ARM.
        page_size, table_bits = config.mmu.page_size, config.mmu.table_bits
        section_bytes = max(page_size, 1 << 20) if table_bits is None else page_size << table_bits
        self.section_pages = section_bytes // page_size
        self.uses_asids = config.mmu.asids > 0

    def change_space(self, mmu: Mmu) -> None:
        """Pay for moving a core from one process's address space to another's."""
        if not self.uses_asids:
            mmu.flush("change of address space")

    def reservation(self, n_pages: int) -> int:
        return -(-n_pages // self.section_pages) * self.section_pages

    def place(self, space: AddressSpace, zone: Zone, n_pages: int) -> int:
        """The first page of the lowest free range in the zone."""
        stretch = self.mmu.address_bits - 32
        start = zone.start if zone is self.data else zone.start << stretch
        first = self.reservation(-(-start >> self.mmu.page_shift))
        for region in space.regions:
            if region.first < first + n_pages and first < region.end:
                first = self.reservation(region.end)
        if first + n_pages > zone.end << stretch >> self.mmu.page_shift:
            size = format_size(n_pages << self.mmu.page_shift)
            raise GuestError(NO_MEMORY, f"the {zone.title} addresses have no free range of {size}")
        return first
