# compiled
"""Least recently used, within each set."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.rng import Rng
from emu.vm.tlb_policies.fifo import FifoTlb


@final
class LruTlb(FifoTlb):
    summary: ClassVar[str] = "Replaces the entry that has gone longest without a hit."

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        self.hits_renew = True
