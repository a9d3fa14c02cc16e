"""The moving model of ARMv5: one page directory, which the running process is moved into."""

from typing import ClassVar

from emu.base.clock import SWITCH
from emu.base.plugins import Option
from emu.base.scalars import Cycles
from emu.config.schema import Config
from emu.kernel.model import FIRST_USER_ADDRESS, MemoryModel, Zone
from emu.vm.hardware.mmu import Mmu
from emu.vm.spaces.space import AddressSpace


class Moving(MemoryModel):
    summary = "One page directory. A change of process flushes the data cache and the TLBs."
    options: ClassVar[dict[str, Option]] = {
        "cache_flush_cycles": Option(Cycles(), 20_000, "The cycles to flush the data cache."),
        "move_cycles": Option(
            Cycles(), 20, "The cycles for each page-directory entry that is moved out or in."
        ),
    }
    data = shared = Zone("process data", FIRST_USER_ADDRESS, 0x3000_0000)
    threads = data._replace(packed=True)
    code = Zone("code", 0xF200_0000, 0xF600_0000, common=True, packed=True)
    max_chunks = 16

    def __init__(self, config: Config, cache_flush_cycles: int, move_cycles: int) -> None:
        super().__init__(config)
        self.uses_asids = False
        self.cache_flush_cycles = cache_flush_cycles
        self.move_cycles = move_cycles

    def change_space(self, mmu: Mmu, old: AddressSpace, new: AddressSpace) -> None:
        n_moved = old.table.n_leaf_tables() + new.table.n_leaf_tables()  # a directory entry each
        self.n_cache_flushes += 1
        mmu.log.emit("cache.flush", {"from": old.name, "to": new.name, "moved": n_moved})
        mmu.flush_caches()
        mmu.clock.spend(SWITCH, self.cache_flush_cycles + n_moved * self.move_cycles)
        super().change_space(mmu, old, new)
