# compiled
"""Random replacement."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.rng import Rng
from emu.vm.tlb_policy import TlbPolicy


@final
class RandomTlb(TlbPolicy):
    summary: ClassVar[str] = "Replaces any way of the set, drawn from the run's seed."

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        self.wants_hits = False

    def victim(self, set_index: i64) -> i64:
        return set_index * self.n_ways + self.rng.below(self.n_ways)
