# compiled
"""The TLBs of every core, and keeping them in step with the page tables."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import ITLB_LOOKUPS, KERNEL, L2_LOOKUPS, TLB_LOOKUPS
from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.config.mmu import MmuConfig
from emu.vm.entries import LINE, NULL, PLACES, SIBLING, Entries
from emu.vm.tlb import Tlb
from emu.vm.walk_cache import WalkCache

_COUNTERS: Final = {"tlb": TLB_LOOKUPS, "itlb": ITLB_LOOKUPS, "l2_tlb": L2_LOOKUPS}


@final
class CoreTlbs:
    """Without an instruction TLB, `fetch` is `data`."""

    def __init__(self, named: dict[str, Tlb], walk_cache_entries: int) -> None:
        self.all = list(named.values())
        self.data = named["tlb"]
        self.fetch = named.get("itlb", named["tlb"])
        self.second = named.get("l2_tlb")
        self.walk_cache = WalkCache(walk_cache_entries) if walk_cache_entries else None


@final
class TlbSystem:
    def __init__(self, config: MmuConfig, n_cores: int, log: EventLog, seed: int) -> None:
        shapes = {name: shape for name in _COUNTERS if (shape := getattr(config, name))}
        entries = Entries(n_cores * len(shapes))
        tlbs: list[Tlb] = []
        cores: list[CoreTlbs] = []
        for core in range(n_cores):
            named: dict[str, Tlb] = {}
            for name, shape in shapes.items():
                rng, place = Rng(seed, f"{name}/{core}"), PLACES + len(tlbs)
                named[name] = Tlb(name, shape, _COUNTERS[name], entries, place, log, rng)
                tlbs.append(named[name])
            cores.append(CoreTlbs(named, config.walk_cache or 0))
        self.entries = entries
        self.cores = cores
        self.all = tlbs
        self.core_of = vec[i64]([i // len(shapes) for i in range(len(tlbs))])
        self.log = log
        self.shootdown_cycles: i64 = config.shootdown_cycles
        self.n_shootdowns = 0
        self.must_shoot = False
        self.targets: set[int] = set()

    def drop(self, cells: vec[i64], entry: i64, seq: i64) -> None:
        """Make an entry invalid because of event `seq`. Call `shoot_down` after."""
        cells[entry + LINE] = 0
        for i in range(len(self.core_of)):
            slot = cells[entry + PLACES + i]
            if slot >= 0:
                self._empty(i, slot, seq)

    def invalidate(self, cells: vec[i64], page: i64, seq: i64) -> None:
        """Drop every entry of a page."""
        entry = page
        while entry != NULL:
            self.drop(cells, entry, seq)
            entry = cells[entry + SIBLING]
        if self.must_shoot:
            self.shoot_down(seq)

    def _empty(self, i: i64, slot: i64, seq: i64) -> None:
        self.all[i].empty(slot, seq)
        if self.core_of[i] != self.log.clock.core:
            self.must_shoot = True
            self.targets.add(self.core_of[i])

    def shoot_down(self, seq: i64) -> None:
        """Pay for interrupting each other core that held an entry just dropped."""
        for target in sorted(self.targets):
            self.n_shootdowns += 1
            self.log.emit("tlb.shootdown", {"target": target}, seq)
            self.log.clock.spend(KERNEL, self.shootdown_cycles)
        self.targets.clear()
        self.must_shoot = False
