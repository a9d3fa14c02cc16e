# compiled
"""Round robin. It differs from FIFO only after single entries have been invalidated."""

from typing import ClassVar, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.rng import Rng
from emu.vm.tlb_policy import TlbPolicy


@final
class RoundRobinTlb(TlbPolicy):
    summary: ClassVar[str] = "Each set has a counter that names its ways in turn."

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        self.wants_hits = False
        self.next_way = vec[i64]([0] * n_sets)

    def victim(self, set_index: i64) -> i64:
        way = self.next_way[set_index]
        self.next_way[set_index] = way + 1 if way + 1 < self.n_ways else 0
        return set_index * self.n_ways + way
