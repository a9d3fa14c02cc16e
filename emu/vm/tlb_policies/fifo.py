# compiled
"""First in, first out, within each set."""

from typing import ClassVar

from mypy_extensions import i64

from emu.base.rng import Rng
from emu.vm.tlb_policy import TlbPolicy


class FifoTlb(TlbPolicy):
    summary: ClassVar[str] = "Replaces the entry that was filled first."

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        self.takes_oldest = True
        self.wants_hits = False
