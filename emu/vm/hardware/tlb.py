# compiled
"""A set-associative TLB, in which a lookup takes the same time however many ways there are."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from emu.base.clock import counter
from emu.base.events import EventLog
from emu.base.ring_lists import RingLists
from emu.base.rng import Rng
from emu.config.mmu import TlbConfig
from emu.vm.access import ALL_RIGHTS
from emu.vm.prefetcher import Prefetcher
from emu.vm.tables.ptes import GLOBAL, NO_PTE, ORDER_SHIFT, Ptes
from emu.vm.tlb_policy import TlbPolicy

# What a TLB knows of a page-table entry is one word:
#     | its slot; or if it is not held, the event that last took it out | HELD | rights |
HELD: Final = 8
SLOT_SHIFT: Final = 4


@final
class Tlb:
    """A lookup searches nothing, since `cached` says where each page-table entry is held.

    An entry is reached only through the page tables that own it, which implies its ASID.
    """

    def __init__(
        self, name: str, config: TlbConfig, page_size: int, ptes: Ptes, log: EventLog, rng: Rng
    ) -> None:
        self.name = name
        self.ptes: Final = ptes
        self.log: Final = log
        self.hit_cycles: i64 = config.hit_cycles
        n_ways = config.ways or config.entries
        n_sets = config.entries // n_ways
        self.n_ways: i64 = n_ways
        self.n_sets: i64 = n_sets
        self.policy: Final[TlbPolicy] = config.policy.create(n_sets, n_ways, rng)
        self.prefetcher: Final[Prefetcher | None] = config.prefetch.create_if_any(page_size)
        self.cached = vec[i64]([0] * len(ptes.words))  # by page-table entry
        self.holders: Final = vec[i64]([NO_PTE] * config.entries)  # by slot
        self.sets: Final = vec[i64]([slot // n_ways for slot in range(config.entries)])
        self.order: Final = _in_order(n_sets, n_ways)  # a set's free slots are its oldest
        self.sets_in_use: dict[int, None] = {}
        self.missed: Final = log.channel(name + ".miss")
        self.lookups: i64 = counter(name + ".lookups")
        self.hits: i64 = counter(name + ".hits")
        self.misses: i64 = counter(name + ".misses")
        self.prefetches: i64 = counter(name + ".prefetches")
        self.flushes: i64 = counter(name + ".flushes")

    def make_room(self) -> None:
        """Keep up with the page-table entries that have been made."""
        self.cached = extend(self.cached, vec[i64]([0] * (len(self.ptes.words) - len(self.cached))))

    def holds(self, pte: i64) -> bool:
        return self.cached[pte] & HELD != 0

    def look_up(self, pte: i64) -> bool:
        """Count a lookup, and say whether it hit."""
        clock = self.log.clock
        clock.counters[self.lookups] += 1
        if self.cached[pte] & HELD == 0:
            clock.counters[self.misses] += 1
            return False
        clock.counters[self.hits] += 1
        self.renew(pte)
        return True

    def renew(self, pte: i64) -> None:
        """Tell the policy of a hit."""
        slot = self.cached[pte] >> SLOT_SHIFT
        if self.policy.hits_renew:
            self.order.refresh(self.sets[slot], slot)
        elif self.policy.wants_hits:
            self.policy.hit(self.sets[slot], slot)

    def fill(self, pte: i64, page: i64, seq: i64) -> None:
        """Cache the valid entry for a virtual page, because of the miss numbered `seq`."""
        if self.cached[pte] & HELD:
            return
        word = self.ptes.words[pte]
        set_index = self.set_of(page >> (word >> ORDER_SHIFT & 63))
        slot = self.order.hands[set_index]
        self.order.pass_over(set_index, slot)
        if not self.policy.takes_oldest:
            slot = self._ask_policy(set_index, slot)
        displaced = self.holders[slot]
        if displaced != NO_PTE:
            self.cached[displaced] = seq << SLOT_SHIFT
        elif self.holders[self.order.before[slot]] == NO_PTE:
            self.sets_in_use[set_index] = None
        self.holders[slot] = pte
        self.cached[pte] = slot << SLOT_SHIFT | HELD | word & ALL_RIGHTS

    def _ask_policy(self, set_index: i64, oldest: i64) -> i64:
        slot = oldest if self.holders[oldest] == NO_PTE else self.policy.victim(set_index)
        self.policy.filled(set_index, slot)
        return slot

    def set_of(self, page: i64) -> i64:
        mask = self.n_sets - 1
        return page & mask if self.n_sets & mask == 0 else page % self.n_sets

    def drop(self, pte: i64, seq: i64) -> None:
        """Take out an entry that it holds, because of event `seq`."""
        slot = self.cached[pte] >> SLOT_SHIFT
        self.cached[pte] = seq << SLOT_SHIFT
        self.holders[slot] = NO_PTE
        self.order.expire(self.sets[slot], slot)

    def forget(self, pte: i64) -> None:
        """An entry that it does not hold is being freed."""
        self.cached[pte] = 0

    def flush(self, reason: str) -> None:
        """Global entries stay."""
        self.log.clock.counters[self.flushes] += 1
        seq = self.log.emit(self.name + ".flush", {"reason": reason})
        for set_index in list(self.sets_in_use):
            if not self._flush_set(set_index, seq):
                del self.sets_in_use[set_index]

    def _flush_set(self, set_index: i64, seq: i64) -> bool:
        """Says whether any entry is left."""
        any_left = False
        slot = self.order.before[self.order.hands[set_index]]
        for _ in range(self.n_ways):
            pte, older = self.holders[slot], self.order.before[slot]
            if pte == NO_PTE:
                break
            if self.ptes.flags(pte) & GLOBAL:
                any_left = True
            else:
                self.drop(pte, seq)
            slot = older
        return any_left

    def entries(self) -> list[tuple[int, int]]:
        """The slot and page-table entry of each that it holds: by set, and oldest first."""
        slots = [slot for index in sorted(self.sets_in_use) for slot in self.order.items(index)]
        return [(slot, self.holders[slot]) for slot in slots if self.holders[slot] != NO_PTE]

    def describe_miss(self, pte: i64, page: i64, page_shift: i64, process: str) -> None:
        """Write the miss just noted. Its cause is whatever took the entry out."""
        own_number = page >> self.ptes.order(pte)
        self.missed.write(
            {
                "process": process,
                "address": hex(int(page) << int(page_shift)),
                "page": hex(page),
                "set": self.set_of(own_number),
                "tag": hex(own_number // self.n_sets),
            },
            self.cached[pte] >> SLOT_SHIFT,
        )


def _in_order(n_sets: i64, n_ways: i64) -> RingLists:
    order = RingLists(n_sets)
    for slot in range(n_sets * n_ways):
        order.add(slot // n_ways, slot)
    return order
