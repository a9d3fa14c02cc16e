# compiled
"""A set-associative TLB, in which a lookup takes the same time however many ways there are."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.config.mmu import TlbConfig
from emu.vm.entries import FLAGS, GLOBAL, NO_SLOT, NULL, NUMBER, Entries
from emu.vm.tlb_policy import TlbPolicy
from emu.vm.wheels import Wheels


@final
class Tlb:
    """An entry's record says which slot holds it, so a lookup searches nothing.

    An entry is reached only through the page tables that own it, which implies its ASID.
    """

    def __init__(
        self,
        name: str,
        config: TlbConfig,
        counter: i64,
        entries: Entries,
        place: i64,
        log: EventLog,
        rng: Rng,
    ) -> None:
        self.name = name
        self.counter = counter  # of its lookups in an account; hits and misses follow
        self.entries = entries
        self.place = place  # its field in each entry
        self.hit_cycles: i64 = config.hit_cycles
        n_ways = config.ways or config.entries
        n_sets = config.entries // n_ways
        self.n_ways: i64 = n_ways
        self.n_sets: i64 = n_sets
        self.policy: Final[TlbPolicy] = config.policy.create(n_sets, n_ways, rng)
        self.takes_oldest = self.policy.takes_oldest
        self.missed: Final = log.channel(name + ".miss")
        self.n_flushes = 0
        self.holders: Final = vec[i64]([NULL] * config.entries)
        self.sets: Final = vec[i64]([slot // n_ways for slot in range(config.entries)])
        self.order: Final = _in_order(n_sets, n_ways)  # a set's free slots are its oldest
        self.sets_in_use: dict[int, None] = {}

    def hit(self, slot: i64) -> None:
        if self.policy.hits_renew:
            self.order.refresh(self.sets[slot], slot)
        elif self.policy.wants_hits:
            self.policy.hit(self.sets[slot], slot)

    def fill(self, cells: vec[i64], entry: i64, seq: i64) -> None:
        """Cache an entry that it does not hold, because of the miss numbered `seq`."""
        self.fill_as(cells, cells[entry + NUMBER], entry, seq)

    def fill_as(self, cells: vec[i64], number: i64, entry: i64, seq: i64) -> None:
        set_index = self.set_of(number)
        slot = self.order.hands[set_index]
        self.order.hands[set_index] = self.order.after[slot]
        if not self.takes_oldest:
            slot = self._ask_policy(set_index, slot)
        displaced = self.holders[slot]
        if displaced != NULL:
            cells[displaced + self.place] = NO_SLOT - seq
        elif self.holders[self.order.before[slot]] == NULL:
            self.sets_in_use[set_index] = None
        self.holders[slot] = entry
        cells[entry + self.place] = slot

    def _ask_policy(self, set_index: i64, oldest: i64) -> i64:
        slot = oldest if self.holders[oldest] == NULL else self.policy.victim(set_index)
        self.policy.filled(set_index, slot)
        return slot

    def set_of(self, page: i64) -> i64:
        mask = self.n_sets - 1
        return page & mask if self.n_sets & mask == 0 else page % self.n_sets

    def empty(self, slot: i64, seq: i64) -> None:
        """Invalidate a slot in use, because of event `seq`."""
        self.entries.cells[self.holders[slot] + self.place] = NO_SLOT - seq
        self.holders[slot] = NULL
        self.order.expire(self.sets[slot], slot)

    def flush(self, log: EventLog, reason: str) -> None:
        """Global entries stay."""
        self.n_flushes += 1
        seq = log.emit(self.name + ".flush", {"reason": reason})
        for set_index in list(self.sets_in_use):
            if not self._flush_set(set_index, seq):
                del self.sets_in_use[set_index]

    def _flush_set(self, set_index: i64, seq: i64) -> bool:
        """Says whether any entry is left."""
        any_left = False
        slot = self.order.before[self.order.hands[set_index]]
        for _ in range(self.n_ways):
            entry, older = self.holders[slot], self.order.before[slot]
            if entry == NULL:
                break
            if self.entries.cells[entry + FLAGS] & GLOBAL:
                any_left = True
            else:
                self.empty(slot, seq)
            slot = older
        return any_left

    def describe_miss(self, entry: i64, page: i64, page_shift: i64, process: str) -> None:
        """Write the miss just noted. Its cause is whatever took the entry out."""
        own_number = page >> self.entries.order(entry)
        self.missed.write(
            {
                "process": process,
                "address": hex(int(page) << int(page_shift)),
                "page": hex(page),
                "set": self.set_of(own_number),
                "tag": hex(own_number // self.n_sets),
            },
            NO_SLOT - self.entries.cells[entry + self.place],
        )


def _in_order(n_sets: i64, n_ways: i64) -> Wheels:
    order = Wheels(n_sets)
    for slot in range(n_sets * n_ways):
        order.add(slot // n_ways, slot)
    return order
