# compiled
"""First in, first out, within each set."""

from typing import ClassVar

from mypy_extensions import i64

from emu.base.rings import Rings
from emu.base.rng import Rng
from emu.vm.tlb_policy import TlbPolicy


class FifoTlb(TlbPolicy):
    summary: ClassVar[str] = "Replaces the entry that was filled first."

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        self.order = Rings(n_sets)

    def filled(self, set_index: i64, slot: i64) -> None:
        self.order.push(set_index, slot)

    def victim(self, set_index: i64) -> i64:
        return self.order.oldest(set_index)
