# compiled
"""Check what a user's TLB policy answers, before the TLB acts on it."""

from typing import Any, final

from mypy_extensions import i64

from emu.base.blame import blame, is_built_in
from emu.base.plugins import Chosen
from emu.base.rng import Rng
from emu.vm.tlb_policy import TlbPolicy


def create_tlb_policy(chosen: Chosen, n_sets: i64, n_ways: i64, rng: Rng) -> TlbPolicy:
    policy: TlbPolicy = chosen.create(n_sets, n_ways, rng)
    return policy if is_built_in(chosen.kind) else _GuardedTlb(policy, n_sets, n_ways, rng)


@final
class _GuardedTlb(TlbPolicy):
    def __init__(self, inner: Any, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        super().__init__(n_sets, n_ways, rng)
        if not hasattr(inner, "rng"):
            raise blame(type(inner), "__init__", "must call super().__init__(n_sets, n_ways, rng)")
        self.inner: Any = inner  # so that a result of any type reaches the check
        self.takes_oldest = bool(inner.takes_oldest)
        self.hits_renew = bool(inner.hits_renew)
        self.wants_hits = bool(inner.wants_hits)

    def filled(self, set_index: i64, slot: i64) -> None:
        self.inner.filled(set_index, slot)

    def hit(self, set_index: i64, slot: i64) -> None:
        self.inner.hit(set_index, slot)

    def victim(self, set_index: i64) -> i64:
        slot: object = self.inner.victim(set_index)
        first = int(set_index * self.n_ways)
        last = first + int(self.n_ways) - 1
        if not (isinstance(slot, int) and first <= slot <= last):
            problem = f"gave {slot!r}; return a slot of set {set_index}, from {first} to {last}"
            raise blame(type(self.inner), "victim", problem)
        return slot
