# compiled
"""A core's port to memory, where an access that has been translated takes its time."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import MEMORY, TLB, WALK, Clock
from emu.config.schema import Config
from emu.vm.access import Batch
from emu.vm.hardware.core_caches import CoreCaches
from emu.vm.hardware.pipeline import Pipeline
from emu.vm.spaces.space import AddressSpace


@final
class Port:
    """With no caches and a core that waits for each access, it is flat: a page has a fixed cost."""

    def __init__(self, config: Config, clock: Clock, caches: CoreCaches) -> None:
        self.clock: Final = clock
        self.caches: Final = caches
        self.pipeline: Final = Pipeline(config, clock, caches)
        self.is_flat = config.is_flat
        self.access_cycles: i64 = config.memory.access_cycles
        self.page_shift: i64 = config.mmu.page_shift

    def delay(self, part: i64, cycles: i64) -> None:  # inline
        """Add the cycles of a lookup (part TLB) or a walk (WALK) to the current access."""
        if self.is_flat:
            self.clock.spend(part, cycles)
        elif part == TLB:
            self.pipeline.tlb_cycles += cycles
        else:
            self.pipeline.walk_cycles += cycles

    def drain(self) -> None:
        """Pay now, with no overlap, for what the current access has done so far."""
        if not self.is_flat:
            self.clock.spend(TLB, self.pipeline.tlb_cycles)
            self.clock.spend(WALK, self.pipeline.walk_cycles)
            self.pipeline.tlb_cycles = self.pipeline.walk_cycles = 0

    def read_table(self, physical: i64) -> None:
        self.delay(WALK, self.caches.read_table(physical, self.pipeline.request_time()))

    def reach(self, batch: Batch, space: AddressSpace, page: i64, word: i64) -> None:
        """Make the part of the next access that lies in a page, whose valid entry is `word`."""
        if self.is_flat:
            self.clock.spend(MEMORY, self.access_cycles)
        else:
            self.pipeline.run_one(batch, space, page, word)

    def reach_nothing(self) -> None:
        """End an access that has no frame to go to."""
        self.drain()
        self.clock.spend(MEMORY, self.access_cycles)

    def fill_page(self, number: i64, order: i64) -> None:
        self.caches.fill(number << self.page_shift, 1 << self.page_shift + order, self.clock.now)
