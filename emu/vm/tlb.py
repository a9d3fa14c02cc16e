# compiled
"""A set-associative TLB, in which a lookup takes the same time however many ways there are."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.events import EventLog
from emu.base.rings import Rings
from emu.base.rng import Rng
from emu.config.mmu import TlbConfig
from emu.vm.tlb_policy import TlbPolicy

# A slot's line, the copy that it holds of a page-table entry:
#     | frame | WATCHED | FETCH | WRITE | READ |
WATCHED: Final = 8  # the replacement policy wants to hear of each access
FRAME_SHIFT: Final = 4

EMPTY: Final = -1


@final
class Tlb:
    """An entry belongs to one address space, so finding it by `Entry.index` implies its ASID."""

    def __init__(self, name: str, config: TlbConfig, counter: i64, log: EventLog, rng: Rng) -> None:
        self.name = name
        self.counter = counter  # of its lookups in an account; hits and misses follow
        self.hit_cycles: i64 = config.hit_cycles
        self.n_ways: i64 = config.ways or config.entries
        self.n_sets: i64 = config.entries // self.n_ways
        self.policy: TlbPolicy = config.policy.create(self.n_sets, self.n_ways, rng)
        self.missed = log.channel(name + ".miss")
        self.n_flushes = 0
        # By entry: its slot, or else -1 less the number of the event that last took it out.
        self.places = vec[i64]()
        # By slot.
        self.holders = vec[i64]([EMPTY] * config.entries)
        self.lines = vec[i64]([0] * config.entries)
        self.sets = vec[i64]([slot // self.n_ways for slot in range(config.entries)])
        # Queue s holds the free slots of set s, and the last queue all the slots in use.
        self.slots = Rings(self.n_sets + 1)
        for slot in range(config.entries):
            self.slots.push(self.sets[slot], slot)

    def enrol(self, entry: i64) -> None:
        """Make ready for a new entry with this index."""
        if entry == len(self.places):
            self.places = append(self.places, EMPTY)
        self.places[entry] = EMPTY

    def find(self, entry: i64) -> i64:
        """The entry's slot; negative if it has none, or if `entry` is."""
        return self.places[entry] if entry >= 0 else EMPTY

    def hit(self, slot: i64) -> None:
        self.policy.hit(self.sets[slot], slot)

    def fill(self, entry: i64, page: i64, line: i64, seq: i64) -> None:
        """Cache an entry that it does not hold, because of the miss numbered `seq`."""
        set_index = self.set_of(page)
        slot = self.slots.oldest(set_index)
        if slot >= 0:
            self.slots.refresh(self.n_sets, slot)
        else:
            slot = self.policy.victim(set_index)
            self.places[self.holders[slot]] = EMPTY - seq
        self.holders[slot] = entry
        self.lines[slot] = line
        self.places[entry] = slot
        self.policy.filled(set_index, slot)

    def set_of(self, page: i64) -> i64:
        mask = self.n_sets - 1
        return page & mask if self.n_sets & mask == 0 else page % self.n_sets

    def drop(self, entry: i64, seq: i64) -> bool:
        """Invalidate one entry because of event `seq`. False if it was not here."""
        slot = self.places[entry]
        if slot < 0:
            return False
        self.places[entry] = EMPTY - seq
        self.holders[slot] = EMPTY
        self.slots.refresh(self.sets[slot], slot)
        return True

    def flush(self, log: EventLog, reason: str) -> None:
        self.n_flushes += 1
        seq = log.emit(self.name + ".flush", {"reason": reason})
        while (slot := self.slots.oldest(self.n_sets)) >= 0:
            self.drop(self.holders[slot], seq)

    def describe_miss(self, entry: i64, page: i64, page_shift: i64) -> None:
        """Write the miss just noted. Its cause is whatever took the entry out."""
        self.missed.write(
            {
                "address": hex(int(page) << int(page_shift)),
                "page": hex(page),
                "set": self.set_of(page),
                "tag": hex(page // self.n_sets),
            },
            EMPTY - self.find(entry),
        )
