# compiled
"""A core's port to memory, where an access that has been translated takes its time."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import MEMORY, TLB, WALK, Clock
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, FETCH, READ, SIZE_SHIFT, WRITE, Batch
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.cache_sets import NOT_HELD
from emu.vm.hardware.packet import ADDRESS_MASK, SPACE_SHIFT, Packet
from emu.vm.hardware.pipeline import Pipeline
from emu.vm.physical.frames import Frames
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import FRAME_SHIFT, ORDER_SHIFT

_SPACE_MASK: Final = 0x1FFF


@final
class Port:
    """With no caches and a core that waits for each access, it is flat: a page has a fixed cost."""

    def __init__(
        self, config: Config, clock: Clock, frames: Frames, caches: dict[str, Cache], memory: Level
    ) -> None:
        below_fetch = [cache for name, cache in caches.items() if name != "l1i"]
        data: Level = below_fetch[0] if below_fetch else memory
        self.clock: Final = clock
        self.frames: Final = frames
        self.caches: Final = caches  # by name, from the top
        self.packet: Final[Packet] = memory.packet
        self.data: Final = data
        self.fetch: Final[Level] = caches.get("l1i") or data
        self.walks_through: Final = caches.get(config.mmu.walk_through)
        self.fills_through: Final = caches.get(config.paging.fill_through)
        miss_cycles = sum(cache.cycles for cache in below_fetch) + memory.cycles
        self.pipeline: Final = Pipeline(config.cpu, clock, miss_cycles)
        self.is_flat = config.is_flat
        self.access_cycles: i64 = config.memory.access_cycles
        self.page_shift: i64 = config.mmu.page_shift
        # An access is cut into lines of the first cache that it comes to.
        self.data_line: i64 = _line(data)
        self.fetch_line: i64 = _line(self.fetch)
        self.peers: list[Cache] = []  # other cores' own caches
        self.shared: Level = memory  # the first level that all cores share
        self.snoop_cycles: i64 = config.memory.snoop_cycles
        # The current access's latency, by part. An overlapped one pays when it retires.
        self.tlb_cycles: i64 = 0
        self.walk_cycles: i64 = 0
        self.latency: i64 = 0

    def is_logged(self) -> bool:
        for cache in self.caches.values():
            if cache.missed.wanted or cache.invalidated.wanted:
                return True
        return False

    def physical(self, address: u64, word: i64) -> i64:
        """Where a valid entry puts an address."""
        size: i64 = 1 << self.page_shift + (word >> ORDER_SHIFT & 63)
        first = self.frames.numbers[word >> FRAME_SHIFT] << self.page_shift
        return first + i64(address & u64(size - 1)) & ADDRESS_MASK

    def delay(self, part: i64, cycles: i64) -> None:
        """Add the cycles of a lookup (part TLB) or a walk (WALK) to the current access."""
        if not self.pipeline.overlaps:
            self.clock.spend(part, cycles)
        elif part == TLB:
            self.tlb_cycles += cycles
        else:
            self.walk_cycles += cycles

    def drain(self) -> None:
        """Pay now, with no overlap, for what the current access has done so far."""
        self.clock.spend(TLB, self.tlb_cycles)
        self.clock.spend(WALK, self.walk_cycles)
        self.tlb_cycles = self.walk_cycles = 0

    def read_table(self, physical: i64) -> None:
        """Read a page-table entry through the caches."""
        cache, packet = self.walks_through, self.packet
        assert cache is not None
        packet.address, packet.trains, packet.queued = u64(physical), False, 0
        packet.sent_at = self._issue_time()
        self.delay(WALK, cache.access(physical, physical, READ) + packet.queued)

    def reach(self, batch: Batch, space: AddressSpace, page: i64, word: i64) -> None:
        """Make the part of the next access that lies in a page, whose valid entry is `word`."""
        if self.is_flat:
            self.clock.spend(MEMORY, self.access_cycles)
            return
        pipeline, packet, shift = self.pipeline, self.packet, u64(self.page_shift & 63)
        address, attributes = batch.addresses[batch.position], batch.attributes[batch.position]
        kind, size = attributes & ALL_RIGHTS, attributes >> SIZE_SHIFT
        continues = i64(address >> shift) != page
        if continues:
            size -= i64((u64(page) << shift) - address)
            address = u64(page) << shift
        size = min(size, (1 << self.page_shift) - i64(address & (u64(1) << shift) - 1))
        pipeline.issue(attributes, continues)
        packet.pc, packet.trains = batch.pc(), True
        packet.page_mask = (u64(1) << shift + u64(word >> ORDER_SHIFT & 63)) - 1
        physical = self.physical(address, word)
        virtual = i64(address & ADDRESS_MASK) ^ (space.index & _SPACE_MASK) << SPACE_SHIFT
        line = self.fetch_line if kind & FETCH else self.data_line
        self.latency = 0
        while True:
            self._reach_line(address, virtual, physical, kind)
            step = line - (physical & line - 1)
            if size <= step or line == 0:
                break
            address, size = address + u64(step), size - step
            virtual, physical = virtual + step & ADDRESS_MASK, physical + step

    def _reach_line(self, address: u64, virtual: i64, physical: i64, kind: i64) -> None:
        pipeline, packet = self.pipeline, self.packet
        packet.address, packet.queued, packet.missed = address, 0, False
        packet.sent_at = sent_at = self._issue_time()
        latency: i64 = 0
        if self.peers and kind & FETCH == 0:
            latency = self._snoop(virtual, physical, kind)
        if kind & FETCH:
            latency += self.fetch.access(virtual, physical, kind)
            if pipeline.overlaps and packet.served_by is self.fetch.name and self.fetch_line > 0:
                latency = 0  # the front end fetches ahead of issue
        else:
            latency += self.data.access(virtual, physical, kind)
        tlb, walk = self.tlb_cycles, self.walk_cycles
        self.tlb_cycles = self.walk_cycles = 0
        if not pipeline.overlaps:
            pipeline.starts_at = sent_at
        elif packet.missed or walk > 0 or self.data_line == 0:
            pipeline.take_miss_place(tlb + walk + latency)
        ends_at = max(pipeline.starts_at + tlb + walk, sent_at + packet.queued) + latency
        if packet.missed:
            packet.expect(physical, ends_at)
        else:
            ends_at = max(ends_at, packet.arrival(physical))
        self.latency += ends_at - pipeline.starts_at
        pipeline.retire(kind, ends_at, tlb, walk, latency)

    def reach_nothing(self) -> None:
        """End an access that has no frame to go to."""
        self.drain()
        self.clock.spend(MEMORY, self.access_cycles)

    def fill_page(self, number: i64, order: i64) -> None:
        """The kernel has written a whole frame, which leaves its lines in a cache, dirty."""
        cache = self.fills_through
        assert cache is not None
        first = number << self.page_shift & ADDRESS_MASK
        for line in range(max(1 << self.page_shift + order >> cache.shift, 1)):
            self.packet.sent_at = self.clock.now
            cache.accept(0, first + (line << cache.shift))

    def flush_virtual(self) -> None:
        self.packet.sent_at = self.clock.now
        for cache in self.caches.values():
            if cache.is_virtual:
                cache.flush()

    def _issue_time(self) -> i64:
        if self.pipeline.overlaps and self.pipeline.retired_at >= self.clock.now:
            return self.pipeline.issued_at
        return self.clock.now

    def _snoop(self, virtual: i64, physical: i64, kind: i64) -> i64:
        """Keep other cores' caches coherent, and return the cost. A dirty line is in no other."""
        first = self.data
        if isinstance(first, Cache):
            slot = first.sets.find(first.line_of(virtual, physical))
            if slot != NOT_HELD and (kind & WRITE == 0 or first.sets.is_dirty(slot)):
                return 0
        acted = False
        for peer in self.peers:
            acted = peer.snoop(virtual, physical, kind, self.shared) or acted
        return self.snoop_cycles * i64(acted)


def _line(level: Level) -> i64:
    """0 for main memory."""
    return 1 << level.shift if isinstance(level, Cache) else 0
