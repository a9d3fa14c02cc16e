"""What a memory model is: where things go in an address space, and the cost of changing one."""

from typing import ClassVar, NamedTuple

from emu.base.clock import SWITCH
from emu.base.plugins import Option
from emu.base.scalars import Cycles
from emu.config.schema import Config
from emu.vm.hardware.mmu import Mmu
from emu.vm.spaces.space import AddressSpace

FIRST_USER_ADDRESS = 0x0040_0000


class Zone(NamedTuple):
    """A range of addresses on a 32-bit machine. A wider machine stretches it in proportion."""

    title: str
    start: int
    end: int
    common: bool = False  # a chunk here has one address, which no other has in any process
    packed: bool = False  # its chunks take whole pages, and not whole sections


class MemoryModel:
    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {
        "load_cycles": Option(
            Cycles(), 0, "The cycles to load another process's page table and ASID."
        )
    }
    data: ClassVar[Zone]  # static data, the main thread's chunk, and local chunks
    threads: ClassVar[Zone]  # the other threads' chunks
    shared: ClassVar[Zone]  # global chunks
    code: ClassVar[Zone]
    max_stack: ClassVar[int] = 80 << 10
    max_chunks: ClassVar[int | None] = None  # in one process
    enforces_read_only: ClassVar[bool] = False
    allocates_nothing: ClassVar[bool] = False  # `chunk.allocate` accepts a size of 0

    def __init__(self, config: Config, load_cycles: int = 0) -> None:
        self.mmu = config.mmu
        self.load_cycles = load_cycles
        # A section is what one entry of a page directory covers on ARM.
        page_size, table_bits = config.mmu.page_size, config.mmu.table_bits
        section_bytes = max(page_size, 1 << 20) if table_bits is None else page_size << table_bits
        self.section_pages = section_bytes // page_size
        self.uses_asids = config.mmu.asids > 0
        self.n_cache_flushes = 0

    def change_space(self, mmu: Mmu, old: AddressSpace, new: AddressSpace) -> None:
        """Pay for moving a core from one process's address space to another's."""
        mmu.clock.spend(SWITCH, self.load_cycles)
        if not self.uses_asids:
            mmu.flush("change of address space")

    def pages(self, zone: Zone) -> range:
        """The zone's pages. Its step is the unit in which chunks are placed and sized there."""
        stretch, shift = self.mmu.address_bits - 32, self.mmu.page_shift
        start = zone.start if zone.start == FIRST_USER_ADDRESS else zone.start << stretch
        unit = 1 if zone.packed else self.section_pages
        return range(-(-start >> shift), zone.end << stretch >> shift, unit)
