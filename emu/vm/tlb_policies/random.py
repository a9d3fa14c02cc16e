# compiled
"""Random replacement."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.tlb_policy import TlbPolicy


@final
class RandomTlb(TlbPolicy):
    summary: ClassVar[str] = "Replaces any way of the set, drawn from the run's seed."

    def victim(self, set_index: i64) -> i64:
        return set_index * self.n_ways + self.rng.below(self.n_ways)
