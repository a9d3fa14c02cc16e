# compiled
"""The TLBs of every core, and keeping them in step with the page tables."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import KERNEL, counter
from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.config.mmu import MmuConfig
from emu.vm.catalog import TLBS
from emu.vm.hardware.tlb import Tlb
from emu.vm.physical.pages import SHARED
from emu.vm.tables.ptes import NO_PTE, Ptes


@final
class TlbSystem:
    def __init__(
        self, config: MmuConfig, n_cores: int, ptes: Ptes, log: EventLog, seed: int
    ) -> None:
        cores = [
            {
                name: Tlb(name, each, config.page_size, ptes, log, Rng(seed, f"{name}/{core}"))
                for name in TLBS
                if (each := getattr(config, name))
            }
            for core in range(n_cores)
        ]
        self.cores: Final = cores  # each has its TLBs by name
        self.all: Final = vec[Tlb]([tlb for core in cores for tlb in core.values()])
        self.per_core: i64 = len(cores[0])
        self.ptes: Final = ptes
        self.log: Final = log
        self.shootdown_cycles: i64 = config.shootdown_cycles
        self.shootdowns: i64 = counter("tlb.shootdowns")
        self.must_shoot = False
        self.targets: set[int] = set()

    def invalidate(self, pte: i64, page: i64, seq: i64) -> None:
        """Make an entry of `page` invalid because of event `seq`. Call `shoot_down` after."""
        self.ptes.invalidate(pte, page)
        for i in range(len(self.all)):
            if self.all[i].holds(pte):
                self._drop(i, pte, seq)

    def invalidate_page(self, page: i64, seq: i64) -> None:
        """Make every entry of a page invalid, on every core."""
        pte = self.ptes.pages.first_pte(page)
        if self.ptes.pages.flags(page) & SHARED:
            while self.ptes.siblings[pte] != NO_PTE:
                self.invalidate(pte, page, seq)
                pte = self.ptes.siblings[pte]
        if pte != NO_PTE:
            self.invalidate(pte, page, seq)
        if self.must_shoot:
            self.shoot_down(seq)

    def _drop(self, i: i64, pte: i64, seq: i64) -> None:
        self.all[i].drop(pte, seq)
        if len(self.cores) > 1 and i // self.per_core != self.log.clock.core:
            self.must_shoot = True
            self.targets.add(i // self.per_core)

    def shoot_down(self, seq: i64) -> None:
        """Pay for interrupting each other core that held an entry just dropped."""
        for target in sorted(self.targets):
            self.log.clock.counters[self.shootdowns] += 1
            self.log.emit("tlb.shootdown", {"target": target}, seq)
            self.log.clock.spend(KERNEL, self.shootdown_cycles)
        self.targets.clear()
        self.must_shoot = False
