# compiled
"""One level of the memory hierarchy: a cache, or main memory at the bottom."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import counter
from emu.base.events import EventLog, Record
from emu.base.intmap import IntMap
from emu.base.rng import Rng
from emu.config.caches import CacheConfig, DataCacheConfig, LastLevelConfig
from emu.vm.access import WRITE, kind_name
from emu.vm.hardware.cache_sets import DIRTY, EMPTY, LINE_SHIFT, NOT_HELD, UNUSED, CacheSets
from emu.vm.hardware.miss_classes import MissClassifier
from emu.vm.hardware.packet import ADDRESS_MASK, MAIN_MEMORY, SPACE_SHIFT, Link, Packet
from emu.vm.prefetcher import Prefetcher

_ALIASED: Final = 4096  # lines this many bytes apart compete in any real cache, whatever its sets
_N_BANKS: Final = 8


class Level:
    """Main memory, and the base of a cache.

    Each method gets an address both ways: `virtual` has its address space mixed in.
    """

    def __init__(self, name: str, cycles: i64, line_cycles: i64, packet: Packet) -> None:
        self.name: Final = name
        self.cycles = cycles
        self.link: Final = Link(line_cycles)
        self.packet: Final = packet

    def access(self, virtual: i64, physical: i64, kind: i64) -> i64:
        """Read or write within one line, and return the latency, less any wait for links."""
        self.packet.served_by = MAIN_MEMORY
        self.queue()
        return self.cycles

    def accept(self, virtual: i64, physical: i64) -> None:
        """Take a dirty line from above. Nobody waits for it, but it occupies the link."""
        self.link.carry(self.packet.sent_at)

    def is_timeless(self) -> bool:
        """Whether an access does the same, and takes as long, whenever it comes."""
        return self.link.line_cycles == 0

    def queue(self) -> None:  # inline
        if self.link.line_cycles > 0:
            wait = self.link.carry(self.packet.sent_at)
            if wait > self.packet.queued:
                self.packet.queued = wait


@final
class Cache(Level):
    """Write-back caches allocate on a write miss, and write-through ones do not.

    No level evicts from another. A line that is written back is not a lookup where it lands.
    """

    def __init__(
        self, name: str, config: CacheConfig, below: Level, log: EventLog, rng: Rng
    ) -> None:
        super().__init__(name, config.cycles, config.line_cycles, below.packet)
        self.below: Final = below
        self.log: Final = log
        self.shift: i64 = config.line.bit_length() - 1
        self.is_virtual = config.index == "virtual"
        self.writes_back = config.write == "back"
        policy = config.policy.create(config.n_sets, config.n_own_ways, rng)
        line_mask = (1 << SPACE_SHIFT) // config.line - 1 if self.is_virtual else -1
        self.sets: Final = CacheSets(config.n_sets, config.n_own_ways, policy, line_mask)
        self.set_cycles: i64 = config.set_cycles
        self.set_write_cycles: i64 = config.set_cycles
        self.bank_cycles: i64 = 0
        if isinstance(config, DataCacheConfig):
            self.set_write_cycles = max(config.set_write_cycles, config.set_cycles)
            self.bank_cycles = config.bank_cycles
        self.sets_free_at: Final = vec[i64]([0] * max(_ALIASED // config.line, 1))
        self.banks_free_at: Final = vec[i64]([0] * _N_BANKS)
        lifetime = config.lifetime_cycles if isinstance(config, LastLevelConfig) else 0
        self.way_cycles: i64 = -(-lifetime // config.n_own_ways)  # between others' lines in a set
        self.sets_aged_at: Final = vec[i64]([0] * (config.n_sets if lifetime else 0))
        self.peers: list[Cache] = []  # if it is a core's own, those of the others
        self.prefetcher: Final[Prefetcher | None] = config.prefetch.create_if_any(config.line)
        self.classifier = (
            MissClassifier(config.n_sets * config.n_own_ways) if config.classify else None
        )
        self.physicals: Final = IntMap()  # by line, for one that is virtual and has been dirty
        self.causes: Final = IntMap()  # by line, while misses are logged: what took it out
        self.missed: Final = log.channel(name + ".miss")
        self.invalidated: Final = log.channel(name + ".invalidate")
        self.lookups: i64 = counter(name + ".lookups")
        self.hits: i64 = counter(name + ".hits")
        self.misses: i64 = counter(name + ".misses")
        self.evictions: i64 = counter(name + ".evictions")
        self.writebacks: i64 = counter(name + ".writebacks")
        self.prefetches: i64 = counter(name + ".prefetches")
        self.invalidations: i64 = counter(name + ".invalidations")

    def access(self, virtual: i64, physical: i64, kind: i64) -> i64:
        line, clock = self.line_of(virtual, physical), self.log.clock
        dirties = kind >> 1 & i64(self.writes_back)
        clock.counters[self.lookups] += 1
        self.queue()
        if self.way_cycles > 0:
            self._age(self.sets.set_of(line))
        latency = self.cycles
        word = self.sets.use(line, dirties)
        hit = word != EMPTY
        if hit:
            clock.counters[self.hits] += 1
            self.packet.served_by = self.name
            self.packet.was_prefetched = word & UNUSED != 0
            if self.classifier is not None:
                self.classifier.observe(line, True)
            if kind & WRITE and dirties == 0:
                latency += self.below.access(virtual, physical, kind)
        else:
            latency += self._miss(line, virtual, physical, kind, dirties)
        if self.is_virtual and dirties & ~word:  # the line has just become dirty
            self.physicals.put(line, physical)
        if self.prefetcher is not None and self.packet.trains and (not hit or word & UNUSED):
            for i in range(self.prefetcher.ask(self.packet.address, self.packet.pc, hit)):
                self._prefetch(self.prefetcher.wanted[i], virtual, physical)
        return latency

    def is_timeless(self) -> bool:
        waits = self.link.line_cycles + self.way_cycles + self.set_write_cycles + self.bank_cycles
        is_logged = self.missed.wanted or self.invalidated.wanted
        return waits == 0 and self.prefetcher is None and not is_logged and self.below.is_timeless()

    def has_plain_hits(self) -> bool:
        """Whether a hit that changes no flag does no more than `sets.renew`, and count."""
        return (
            self.classifier is None
            and self.link.line_cycles == 0
            and self.way_cycles == 0
            and not self.sets.policy.wants_hits
        )

    def accept(self, virtual: i64, physical: i64) -> None:
        self.link.carry(self.packet.sent_at)
        if not self.writes_back:
            self.below.accept(virtual, physical)
            return
        line = self.line_of(virtual, physical)
        if self.is_virtual:
            self.physicals.put(line, physical)
        if self.way_cycles > 0:
            self._age(self.sets.set_of(line))
        slot = self.sets.find(line)
        if slot == NOT_HELD:
            self._insert(line, DIRTY, 0)
        else:
            self.sets.set_dirty(slot, 1)

    def line_of(self, virtual: i64, physical: i64) -> i64:  # inline
        if self.is_virtual:
            return virtual >> self.shift
        return physical >> self.shift

    def holds(self, virtual: i64, physical: i64) -> bool:
        return self.sets.find(self.line_of(virtual, physical)) != NOT_HELD

    def holds_dirty(self, virtual: i64, physical: i64) -> bool:
        slot = self.sets.find(self.line_of(virtual, physical))
        return slot != NOT_HELD and self.sets.is_dirty(slot)

    def snoop(self, virtual: i64, physical: i64, kind: i64, shared: Level) -> bool:
        """Another core wants a line: give up a dirty copy, and for a write, any. True if it did."""
        line = self.line_of(virtual, physical)
        slot = self.sets.find(line)
        if slot == NOT_HELD or not (kind & WRITE or self.sets.is_dirty(slot)):
            return False
        if self.sets.is_dirty(slot):
            self.sets.set_dirty(slot, 0)
            self.log.clock.counters[self.writebacks] += 1
            shared.accept(virtual, physical)
        if kind & WRITE:
            self.sets.remove(slot)
            self.log.clock.counters[self.invalidations] += 1
            if self.invalidated.note():
                self.invalidated.write(self._about(line, physical))
            self._blame(line, self.log.seq)
            if self.classifier is not None:
                self.classifier.invalidated(line)
        return True

    def flush(self) -> None:
        """Write back and drop every line, because of the latest event."""
        for slot, line, dirty in self.sets.lines():
            self.sets.remove(slot)
            self._blame(line, self.log.seq)
            if dirty:
                self._write_back(line)
        if self.classifier is not None:
            self.classifier = MissClassifier(self.classifier.ideal.capacity)

    def _miss(  # inline
        self, line: i64, virtual: i64, physical: i64, kind: i64, dirties: i64
    ) -> i64:
        allocates = self.writes_back or kind & WRITE == 0
        self.log.clock.counters[self.misses] += 1
        self.packet.missed = True
        if self.set_write_cycles > 0:
            self._queue_for(self.sets_free_at, self.sets.set_of(line), self.set_cycles)
        if self.bank_cycles > 0:
            self._queue_for(self.banks_free_at, line, self.bank_cycles)
        is_logged = self.missed.note()
        if is_logged or self.classifier is not None:
            self._describe_miss(line, physical, kind, allocates, is_logged)
        seq = self.packet.miss_seq = self.log.seq
        if not allocates:
            return self.below.access(virtual, physical, kind)
        latency = self.below.access(virtual, physical, kind >> dirties)  # a write fetches by a read
        self._insert(line, dirties, seq)
        return latency

    def _describe_miss(
        self, line: i64, physical: i64, kind: i64, allocates: bool, is_logged: bool
    ) -> None:
        name = ""
        if self.classifier is not None:
            name = self.classifier.observe(line, allocates)
            self.log.clock.counters[counter(f"{self.name}.{name}_misses")] += 1
        if is_logged:
            fields = self._about(line, physical) | {"access": kind_name(kind)}
            cause = max(self.causes.get(line), 0)
            self.missed.write(fields | {"class": name} if name else fields, cause)

    def _age(self, index: i64) -> None:
        """Let in the lines that other work has brought to a set since it was last looked at."""
        elapsed = self.packet.sent_at - self.sets_aged_at[index]
        if elapsed < self.way_cycles:
            return
        n, sets = elapsed // self.way_cycles, self.sets
        self.sets_aged_at[index] += n * self.way_cycles
        for _ in range(min(n, sets.n_ways)):
            self._evict(sets.push_out(index), 0)

    def _queue_for(self, free_at: vec[i64], number: i64, cycles: i64) -> None:  # inline
        """Hold a set or a bank for some cycles, as soon as it is free."""
        packet, index = self.packet, number & len(free_at) - 1
        turn = max(free_at[index], packet.sent_at)
        free_at[index] = turn + cycles
        packet.queued = max(packet.queued, turn - packet.sent_at)

    def _insert(self, line: i64, flags: i64, cause: i64) -> None:
        replaced = self.sets.insert(line, flags)
        if replaced & DIRTY and self.set_write_cycles > self.set_cycles:
            index = self.sets.set_of(line) & len(self.sets_free_at) - 1
            self.sets_free_at[index] += self.set_write_cycles - self.set_cycles
        self._evict(replaced, cause)

    def _evict(self, replaced: i64, cause: i64) -> None:  # inline
        if replaced != EMPTY:
            self.log.clock.counters[self.evictions] += 1
            self._blame(replaced >> LINE_SHIFT, cause)
            if replaced & DIRTY:
                self._write_back(replaced >> LINE_SHIFT)

    def _write_back(self, line: i64) -> None:
        self.log.clock.counters[self.writebacks] += 1
        physical = line << self.shift
        if self.is_virtual:
            physical = self.physicals.get(line)
        self.below.accept(line << self.shift, physical)

    def _prefetch(self, address: u64, virtual: i64, physical: i64) -> None:
        """A line that another core has written to is left: a prefetch takes nothing from anyone."""
        packet = self.packet
        physical = packet.locate(address, physical)
        if physical < 0:
            return
        virtual ^= i64((address ^ packet.address) & ADDRESS_MASK)
        if self.holds(virtual, physical):
            return
        for peer in self.peers:
            if peer.holds_dirty(virtual, physical):
                return
        self.log.clock.counters[self.prefetches] += 1
        queued, served_by, missed, seq = (
            packet.queued,
            packet.served_by,
            packet.missed,
            packet.miss_seq,
        )
        asked_for = packet.address
        packet.address, packet.queued, packet.trains = address, 0, False
        latency = self.below.access(virtual, physical, 1)
        packet.expect(physical, packet.sent_at + packet.queued + latency)
        self._insert(self.line_of(virtual, physical), UNUSED, 0)
        packet.queued, packet.served_by, packet.missed, packet.miss_seq = (
            queued,
            served_by,
            missed,
            seq,
        )
        packet.address, packet.trains = asked_for, True

    def _blame(self, line: i64, seq: i64) -> None:  # inline
        if self.missed.wanted:
            self.causes.put(line, seq)

    def _about(self, line: i64, physical: i64) -> Record:
        return {
            "address": hex(self.packet.address),
            "physical": hex(physical),
            "set": self.sets.set_of(line),
            "tag": hex((line & self.sets.line_mask) // self.sets.n_sets),
        }
