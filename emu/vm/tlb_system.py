# compiled
"""The TLBs of every core, and keeping them in step with the page tables."""

from typing import final

from mypy_extensions import i64

from emu.base.clock import ITLB_LOOKUPS, KERNEL, L2_LOOKUPS, TLB_LOOKUPS
from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.config.mmu import MmuConfig, TlbConfig
from emu.vm.pages import Entry
from emu.vm.tlb import Tlb


@final
class CoreTlbs:
    """Without an instruction TLB, `fetch` is `data`."""

    def __init__(self, config: MmuConfig, core: int, log: EventLog, seed: int) -> None:
        self.all: list[Tlb] = []
        data = _make("tlb", config.tlb, TLB_LOOKUPS, core, log, seed)
        self.data = data
        self.fetch = data
        self.second: Tlb | None = None
        self.all.append(data)
        if config.itlb is not None:
            self.fetch = _make("itlb", config.itlb, ITLB_LOOKUPS, core, log, seed)
            self.all.append(self.fetch)
        if config.l2_tlb is not None:
            self.second = _make("l2_tlb", config.l2_tlb, L2_LOOKUPS, core, log, seed)
            self.all.append(self.second)
        self.must_shoot = False


def _make(name: str, config: TlbConfig, counter: i64, core: int, log: EventLog, seed: int) -> Tlb:
    return Tlb(name, config, counter, log, Rng(seed, f"{name}/{core}"))


@final
class TlbSystem:
    def __init__(self, config: MmuConfig, n_cores: int, log: EventLog, seed: int) -> None:
        self.cores = [CoreTlbs(config, core, log, seed) for core in range(n_cores)]
        self.log = log
        self.shootdown_cycles: i64 = config.shootdown_cycles
        self.n_shootdowns = 0

    def enrol(self, entry: Entry) -> None:
        for core in self.cores:
            for tlb in core.all:
                tlb.enrol(entry.index)

    def drop(self, entry: Entry, seq: i64) -> None:
        """Take an entry out of every TLB because of event `seq`. Call `shoot_down` after."""
        for core in self.cores:
            for tlb in core.all:
                if tlb.drop(entry.index, seq):
                    core.must_shoot = True

    def shoot_down(self, seq: i64) -> None:
        """Pay for interrupting each other core that held an entry just dropped."""
        if len(self.cores) == 1:
            return
        clock = self.log.clock
        for index, core in enumerate(self.cores):
            if core.must_shoot and index != clock.core:
                self.n_shootdowns += 1
                self.log.emit("tlb.shootdown", {"target": index}, seq)
                clock.spend(KERNEL, self.shootdown_cycles)
            core.must_shoot = False
