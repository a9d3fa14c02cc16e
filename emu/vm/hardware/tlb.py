# compiled
"""A set-associative TLB, in which a lookup takes the same time however many ways there are."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i32, i64

from emu.base.clock import counter
from emu.base.events import EventLog
from emu.base.intmap import IntMap
from emu.base.ring_lists import RingLists
from emu.base.rng import Rng
from emu.config.mmu import TlbConfig
from emu.vm.prefetcher import Prefetcher
from emu.vm.tables.ptes import GLOBAL, NO_PTE, Ptes
from emu.vm.tlb_policy import TlbPolicy

EMPTY: Final = -1


@final
class Tlb:
    """A lookup searches nothing, since `slots` says where each page-table entry was last put.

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
        self.set_mask: i64 = n_sets - 1 if n_sets & (n_sets - 1) == 0 else -1
        self.policy: Final[TlbPolicy] = config.policy.create(n_sets, n_ways, rng)
        self.prefetcher: Final[Prefetcher | None] = config.prefetch.create_if_any(page_size)
        self.slots = vec[i32]([0] * len(ptes.words))  # by page-table entry
        self.holders: Final = vec[i64]([EMPTY] * config.entries)  # by slot
        self.causes: Final = IntMap()  # by entry, while misses are logged: what took it out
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
        self.slots = extend(self.slots, vec[i32]([0] * (len(self.ptes.words) - len(self.slots))))

    def holds(self, pte: i64) -> bool:  # inline, unchecked
        return self.holders[i64(self.slots[pte])] == pte

    def look_up(self, pte: i64) -> bool:  # inline
        """Count a lookup, and say whether it hit."""
        clock = self.log.clock
        clock.counters[self.lookups] += 1
        if not self.holds(pte):
            clock.counters[self.misses] += 1
            return False
        clock.counters[self.hits] += 1
        self.renew(pte)
        return True

    def renew(self, pte: i64) -> None:  # inline, unchecked
        """Tell the policy of a hit."""
        slot = i64(self.slots[pte])
        if self.policy.hits_renew:
            self.order.refresh(self.sets[slot], slot)
        elif self.policy.wants_hits:
            self.policy.hit(self.sets[slot], slot)

    def is_quiet(self) -> bool:
        """Whether a miss does no more than `fill`, and count."""
        return not self.missed.wanted and self.prefetcher is None

    def translate_all(  # unchecked
        self, ptes: vec[i64], pages: vec[i64], first: i64, end: i64, any_large: bool
    ) -> i64:
        """Renew or fill some valid entries in turn, passing over NO_PTE. Nothing is counted.

        Those that missed are moved up to `first`, with their pages. Returns where they end.
        """
        slots = self.slots
        holders = self.holders
        hands = self.order.hands
        after = self.order.after
        is_usual = self.policy.takes_oldest and self.set_mask >= 0 and not any_large
        mask, kept = max(self.set_mask, 0), first
        for i in range(first, end):
            pte, page = ptes[i], pages[i]
            if holders[i64(slots[pte])] == pte:
                self.renew(pte)
            elif pte != NO_PTE:
                ptes[kept], pages[kept] = pte, page
                kept += 1
                slot = hands[page & mask]
                if is_usual and holders[slot] != EMPTY:  # speed: what `fill` would do
                    hands[page & mask], holders[slot], slots[pte] = after[slot], pte, i32(slot)
                else:
                    self.fill(pte, page, 0)
        return kept

    def fill(self, pte: i64, page: i64, seq: i64) -> None:
        """Cache the valid entry for a virtual page, because of the miss numbered `seq`."""
        if self.holds(pte):
            return
        set_index = self.set_of(page >> self.ptes.order(pte))
        slot = self.order.hands[set_index]
        self.order.pass_over(set_index, slot)
        if not self.policy.takes_oldest:
            slot = self._ask_policy(set_index, slot)
        displaced = self.holders[slot]
        if displaced != EMPTY:
            self._blame(displaced, seq)
        elif self.holders[self.order.before[slot]] == EMPTY:
            self.sets_in_use[set_index] = None
        self.holders[slot] = pte
        self.slots[pte] = i32(slot)

    def _ask_policy(self, set_index: i64, oldest: i64) -> i64:
        slot = oldest if self.holders[oldest] == EMPTY else self.policy.victim(set_index)
        self.policy.filled(set_index, slot)
        return slot

    def set_of(self, page: i64) -> i64:  # inline
        if self.set_mask >= 0:
            return page & self.set_mask
        return page % self.n_sets

    def drop(self, pte: i64, seq: i64) -> None:
        """Take out an entry that it holds, because of event `seq`."""
        slot = i64(self.slots[pte])
        self._blame(pte, seq)
        self.holders[slot] = EMPTY
        self.order.expire(self.sets[slot], slot)

    def forget(self, pte: i64) -> None:
        """An entry that it does not hold is being freed."""
        self._blame(pte, 0)

    def _blame(self, pte: i64, seq: i64) -> None:  # inline
        if self.missed.wanted:
            self.causes.put(pte, seq)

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
            if pte == EMPTY:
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
        return [(slot, self.holders[slot]) for slot in slots if self.holders[slot] != EMPTY]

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
            max(self.causes.get(pte), 0),
        )


def _in_order(n_sets: i64, n_ways: i64) -> RingLists:
    order = RingLists(n_sets)
    for slot in range(n_sets * n_ways):
        order.add(slot // n_ways, slot)
    return order
