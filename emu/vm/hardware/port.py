# compiled
"""A core's port to memory, where an access that has been translated takes its time."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import MEMORY, TLB, WALK, Clock, counter
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, BY_KERNEL, FETCH, SIZE_SHIFT, Batch
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.core_caches import CoreCaches
from emu.vm.hardware.packet import ADDRESS_MASK, SPACE_SHIFT
from emu.vm.hardware.pipeline import Pipeline
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import ORDER_SHIFT

_SPACE_MASK: Final = 0x1FFF


@final
class Places:
    """Room for so many things to be under way. They are taken in turn."""

    def __init__(self, n: int) -> None:
        self.ends: Final = vec[i64]([0] * n)
        self.oldest: i64 = 0

    def take(self, time: i64, cycles: i64) -> i64:  # inline
        """Hold one for some cycles, as soon after `time` as it is free. Returns when that is."""
        time = max(time, self.ends[self.oldest])
        self.ends[self.oldest] = time + cycles
        self.oldest += 1
        if self.oldest == len(self.ends):
            self.oldest = 0
        return time


@final
class Port:
    """With no caches and a core that waits for each access, it is flat: a page has a fixed cost.

    On a core that overlaps, a miss or a walk must also wait for a place among those outstanding.
    """

    def __init__(self, config: Config, clock: Clock, caches: CoreCaches) -> None:
        cpu, page_size = config.cpu, config.mmu.page_size
        self.clock: Final = clock
        self.caches: Final = caches
        self.packet: Final = caches.packet
        self.pipeline: Final = Pipeline(config, clock)
        self.is_flat = config.is_flat
        self.access_cycles: i64 = config.memory.access_cycles
        self.page_shift: i64 = config.mmu.page_shift
        self.data_line = _request_bytes(caches.data, page_size)
        self.fetch_line = _request_bytes(caches.fetch, page_size)
        self.has_caches = isinstance(caches.data, Cache)
        self.has_fetch_cache = isinstance(caches.fetch, Cache)
        levels = sum([cache.cycles for cache in caches.levels.values()])
        self.longest: i64 = levels + self.access_cycles + caches.snoop_cycles  # if it is timeless
        self.misses: Final = Places(cpu.outstanding_misses)
        self.walks: Final = Places(cpu.outstanding_walks) if cpu.outstanding_walks else None
        self.crosses_pages = cpu.prefetch_across_pages
        self.salt: i64 = 0  # the address space, as virtual caches know it
        self.tlb_cycles: i64 = 0  # that the current access's translation has taken
        self.walk_cycles: i64 = 0
        self.latency: i64 = 0  # of the latest `reach`
        self.data_misses: i64 = counter("l1d.misses")
        self.split_misses: i64 = counter("l1d.split_misses")

    def delay(self, part: i64, cycles: i64) -> None:  # inline
        """Add the cycles of a lookup (part TLB) or a walk (WALK) to the current access."""
        if self.is_flat:
            self.clock.spend(part, cycles)
        elif part == TLB:
            self.tlb_cycles += cycles
        else:
            self.walk_cycles += cycles

    def is_timeless(self) -> bool:
        """Whether the accesses' order is all that matters here, and not when each is made."""
        caches = self.caches
        if self.pipeline.overlaps or caches.walks_through is not None:
            return False
        return self.is_flat or (caches.data.is_timeless() and caches.fetch.is_timeless())

    def latency_of(self, batch: Batch, i: i64, word: i64) -> i64:
        """Make an access to one line, on a timeless port."""
        address, kind = batch.addresses[i], batch.attributes[i] & ALL_RIGHTS
        virtual = i64(address & ADDRESS_MASK) ^ self.salt
        return self.caches.access(virtual, self.packet.physical(address, word), kind, False)

    def drain(self) -> None:
        """Pay now, with no overlap, for what the current access has done so far."""
        self.clock.spend(TLB, self.tlb_cycles)
        self.clock.spend(WALK, self.walk_cycles)
        self.tlb_cycles = self.walk_cycles = 0

    def read_table(self, physical: i64) -> None:
        pipeline, time = self.pipeline, self.clock.now
        if not pipeline.overlaps:
            time += self.tlb_cycles + self.walk_cycles
        elif pipeline.retired_at == time:
            time = pipeline.issued_at
        self.delay(WALK, self.caches.read_table(physical, time))

    def enter(self, space: AddressSpace) -> None:  # inline
        """Say whose accesses come next."""
        self.salt = (space.index & _SPACE_MASK) << SPACE_SHIFT
        if self.crosses_pages:
            self.packet.entries = space.table.ptes

    def reach(self, batch: Batch, space: AddressSpace, page: i64, word: i64) -> None:
        """Make the part of the next access that lies in a page, whose valid entry is `word`."""
        if self.is_flat:
            self.clock.spend(MEMORY, self.access_cycles)
            return
        address, attributes = batch.addresses[batch.position], batch.attributes[batch.position]
        pipeline, start = self.pipeline, u64(page) << u64(self.page_shift & 63)
        self.enter(space)
        pipeline.begin(batch)
        if start > address:
            address, attributes = start, attributes - (i64(start - address) << SIZE_SHIFT)
            pipeline.resume()
        else:
            pipeline.issue(address, attributes, pipeline.overlaps)
        self.packet.pc = batch.pc(batch.position)
        self.latency = self.send(address, attributes, word, self.tlb_cycles, self.walk_cycles)
        self.tlb_cycles = self.walk_cycles = 0
        pipeline.end()

    def reach_nothing(self) -> None:
        """End an access that has no frame to go to."""
        self.drain()
        self.clock.spend(MEMORY, self.access_cycles)

    def fill_page(self, number: i64, order: i64) -> None:
        self.caches.fill(number << self.page_shift, 1 << self.page_shift + order, self.clock.now)

    def send(self, address: u64, attributes: i64, word: i64, tlb: i64, walk: i64) -> i64:
        """Take each line of an issued access through the caches, up to the end of its small page.

        Returns its latency, which for a core that waits leaves out `tlb` and `walk`.
        """
        packet, overlaps = self.packet, self.pipeline.overlaps
        line = self.fetch_line if attributes & FETCH else self.data_line
        physical, size = packet.physical(address, word), attributes >> SIZE_SHIFT
        end = min(physical + size, (physical | (1 << (self.page_shift & 63)) - 1) + 1)
        packet.page_mask = u64((1 << (self.page_shift + (word >> ORDER_SHIFT & 63) & 63)) - 1)
        first = starts_at = self.pipeline.starts_at(attributes, overlaps)
        delay, walking = tlb + walk, walk  # of the first line alone
        ends_at = longest = i64(0)
        start = physical
        misses_before = self.clock.counters[self.data_misses]
        while physical < end:
            latency = self._request(address, physical, attributes, starts_at + delay)
            if overlaps and (packet.missed or walking > 0 or not self.has_caches):
                if walking > 0 and self.walks is not None:
                    starts_at = self.walks.take(starts_at, walking)
                starts_at = self.misses.take(starts_at, delay + latency)
            line_ends_at = max(starts_at + delay, packet.sent_at + packet.queued) + latency
            if packet.was_prefetched or (overlaps and not packet.missed):
                line_ends_at = packet.after_arrival(physical, line_ends_at)
            if packet.missed:
                packet.expect(physical, line_ends_at)
            ends_at, longest = max(ends_at, line_ends_at), max(longest, latency)
            if not overlaps:
                starts_at = ends_at
            step = line - (physical & line - 1)
            address, physical, delay, walking = address + u64(step), physical + step, 0, 0
        if (n_split := self.clock.counters[self.data_misses] - misses_before - 1) > 0:
            self.clock.counters[self.split_misses] += n_split
        self.pipeline.complete(start, attributes, starts_at, ends_at, tlb, walk, longest, overlaps)
        return ends_at - starts_at if overlaps else ends_at - first - tlb - walk

    def _request(self, address: u64, physical: i64, attributes: i64, time: i64) -> i64:  # inline
        """Send for one line, and return its latency. A core that overlaps sends at issue."""
        packet, overlaps = self.packet, self.pipeline.overlaps
        packet.address, packet.sent_at = address, self.pipeline.issued_at if overlaps else time
        packet.queued, packet.trains = 0, True
        packet.missed = packet.was_prefetched = False
        virtual = i64(address & ADDRESS_MASK) ^ self.salt
        by_kernel = attributes & BY_KERNEL != 0
        latency = self.caches.access(virtual, physical, attributes & ALL_RIGHTS, by_kernel)
        if attributes & FETCH and overlaps and self.has_fetch_cache and not packet.missed:
            return 0  # it fetches ahead of issue
        return latency


def _request_bytes(level: Level, page_size: int) -> i64:
    """The most that one request to a first level covers."""
    return min(1 << int(level.shift), page_size) if isinstance(level, Cache) else page_size
