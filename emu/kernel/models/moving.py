"""The moving model of ARMv5: one page directory, which the running process is moved into."""

from typing import ClassVar

from emu.base.clock import SWITCH
from emu.base.plugins import Option
from emu.base.scalars import Cycles
from emu.config.schema import Config
from emu.kernel.model import MemoryModel, Zone
from emu.vm.mmu import Mmu


class Moving(MemoryModel):
    summary = "One page directory. A change of process flushes the data cache and the TLBs."
    options: ClassVar[dict[str, Option]] = {
        "cache_flush_cycles": Option(Cycles(), 20_000, "For flushing the data cache.")
    }
    data = Zone("process data", 0x0040_0000, 0x3000_0000)
    code = Zone("code", 0xF200_0000, 0xF600_0000)

    def __init__(self, config: Config, cache_flush_cycles: int) -> None:
        super().__init__(config)
        self.uses_asids = False
        self.cache_flush_cycles = cache_flush_cycles

    def change_space(self, mmu: Mmu) -> None:
        super().change_space(mmu)
        mmu.clock.spend(SWITCH, self.cache_flush_cycles)
