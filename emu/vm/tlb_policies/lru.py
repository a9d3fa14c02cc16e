# compiled
"""Least recently used, within each set."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.tlb_policies.fifo import FifoTlb


@final
class LruTlb(FifoTlb):
    summary: ClassVar[str] = "Replaces the entry that has gone longest without a hit."

    def hit(self, set_index: i64, slot: i64) -> None:
        self.order.refresh(set_index, slot)
