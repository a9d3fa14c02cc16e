# compiled
"""When a core's instructions and accesses end, given that it can overlap them."""

from math import ceil
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import COMPUTE, END_OF_TIME, MEMORY, TLB, WALK, Clock, counter
from emu.base.rng import Rng
from emu.config.schema import Config
from emu.vm.access import (
    ALL_RIGHTS,
    BATCH,
    BY_KERNEL,
    CHAIN_MASK,
    DEPENDENCE_SHIFT,
    ENDS_IN_RETURN,
    FETCH,
    FIELD_MASK,
    FLOATS_MASK,
    FLOATS_SHIFT,
    INSTRUCTIONS_SHIFT,
    READ,
    SIZE_SHIFT,
    Batch,
)
from emu.vm.hardware.branch_predictor import BranchPredictor
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.cache_sets import NOT_HELD, CacheSets, plain_hit
from emu.vm.hardware.core_caches import CoreCaches
from emu.vm.hardware.packet import ADDRESS_MASK, SPACE_SHIFT
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import ORDER_SHIFT
from emu.vm.tlb_policy import TlbPolicy

N_CELLS: Final = 2048
_FRACTION_BITS: Final = 24
_FRACTION_MASK: Final = (1 << _FRACTION_BITS) - 1
_SPACE_MASK: Final = 0x1FFF
_CODE: Final = 0x3FF4  # the attributes of a fetch, and of instructions
_N_CHAINS: Final = 4096
_LONGEST_REPEATED: Final = 3  # bytes in an instruction such as `rep stosq`


@final
class Places:
    """Room for so many things to be under way. They are taken in turn."""

    def __init__(self, n: int) -> None:
        self.ends: Final = vec[i64]([0] * n)
        self.oldest: i64 = 0

    def take(self, time: i64, cycles: i64) -> i64:  # inline, unchecked
        """Hold one for some cycles, as soon after `time` as it is free. Returns when that is."""
        time = max(time, self.ends[self.oldest])
        self.ends[self.oldest] = time + cycles
        self.oldest += 1
        if self.oldest == len(self.ends):
            self.oldest = 0
        return time


@final
class FirstLevel:
    """The cache that an access comes to first, or main memory if there is none.

    Speed: a *plain* hit changes nothing but the order of its set, so it needs no packet.
    """

    def __init__(self, level: Level, page_size: int, overlaps: bool) -> None:
        cache = level if isinstance(level, Cache) else None
        self.level: Final = level
        self.is_cache = cache is not None
        self.is_virtual = cache is not None and cache.is_virtual
        sets = cache.sets if cache is not None and cache.has_plain_hits() else None
        if self.is_virtual and overlaps:  # lines in flight are known by their physical addresses
            sets = None
        self.sets: Final[CacheSets] = sets or CacheSets(1, 1, TlbPolicy(1, 1, Rng(0, "")), -1)
        self.shift: i64 = page_size.bit_length() - 1 if cache is None else int(cache.shift)
        self.line: i64 = min(1 << int(self.shift), page_size)  # the most that one request covers
        self.cycles: i64 = level.cycles
        self.n_hits: i64 = 0  # plain ones, which are yet to be counted

    def renew(self, place: i64, attributes: i64) -> bool:  # inline
        """Take a plain hit on a line, if it is one. `place` is the address that it goes by."""
        return self.sets.renew(place >> (self.shift & 63), attributes >> 1 & 1)

    def count(self, clock: Clock) -> None:
        if self.n_hits > 0 and isinstance(self.level, Cache):
            clock.counters[self.level.lookups] += self.n_hits
            clock.counters[self.level.hits] += self.n_hits
            self.n_hits = 0


@final
class Pipeline:
    """Instructions are issued `width` a cycle, and retire in order. The clock is at retirement.

    Issue runs up to `window` instructions ahead of that. An access starts when it has been
    issued, the read that its address came from has ended, and a miss has one of the places for
    outstanding misses. It stalls the core for as long as it ends after its turn to retire.
    Code also waits for its own chain of arithmetic, and after a mispredicted branch.
    Whatever else takes time on the core, such as a fault, leaves nothing in flight.
    """

    def __init__(self, config: Config, clock: Clock, caches: CoreCaches) -> None:
        cpu = config.cpu
        self.clock: Final = clock
        self.caches: Final = caches
        self.log: Final = caches.log
        self.packet: Final = caches.packet
        self.data: Final = FirstLevel(caches.data, config.mmu.page_size, cpu.window > 1)
        self.fetch: Final = FirstLevel(caches.fetch, config.mmu.page_size, cpu.window > 1)
        self.page_shift: i64 = config.mmu.page_shift
        below = [cache.cycles for name, cache in caches.levels.items() if name != "l1i"]
        self.miss_cycles: i64 = sum(below) + config.memory.access_cycles  # with no queue
        self.window: i64 = cpu.window
        self.overlaps = cpu.window > 1
        self.per_instruction: i64 = ceil((1 << _FRACTION_BITS) / cpu.width)
        # What `run` is given: by access, a cell; and by cell, a page's entry and its `translate`.
        self.cells: Final = vec[i64]([0] * BATCH)
        self.words: Final = vec[i64]([0] * N_CELLS)
        self.origins: Final = vec[i64]([0] * N_CELLS)
        self.tlb_cycles: i64 = 0  # that the next access's translation has taken
        self.walk_cycles: i64 = 0
        self.latency: i64 = 0  # of the access that `run_one` made
        self.is_issued = False  # the access that `_take_hits` stopped at
        self.salt: i64 = 0  # the address space, as virtual caches know it
        self.in_tlbs: i64 = 0  # the stalls since `_begin`, but for those in memory
        self.in_walks: i64 = 0
        self.computed: i64 = 0
        self.fraction: i64 = 0  # of a cycle, owed for instructions
        self.counts_instructions = False  # if not, each overlapped access is one
        self.position: i64 = 0  # how many instructions have been issued
        self.issued_at: i64 = 0
        self.retired_at: i64 = 0  # as of the latest `_begin` or `_end`
        # A queue of the accesses in the window that stalled: each one's position, and its end.
        self.mask: i64 = (1 << cpu.window.bit_length()) - 1
        self.positions: Final = vec[i64]([0] * (self.mask + 1))
        self.ends: Final = vec[i64]([0] * (self.mask + 1))
        self.head: i64 = 0
        self.tail: i64 = 0
        self.full_at: i64 = END_OF_TIME  # the position that must wait for the head
        self.read_ends: Final = vec[i64]([0] * (FIELD_MASK + 1))  # of the latest reads
        self.n_reads: i64 = 0  # it wraps round, as an index into those
        self.misses: Final = Places(cpu.outstanding_misses)
        self.walks: Final = Places(cpu.outstanding_walks) if cpu.outstanding_walks else None
        self.crosses_pages = cpu.prefetch_across_pages
        self.predictor: Final = BranchPredictor()
        self.mispredict_cycles: i64 = cpu.mispredict_cycles
        self.float_cycles: i64 = cpu.float_cycles
        self.mispredictions: i64 = counter("branch.mispredictions")
        self.data_misses: i64 = counter("l1d.misses")
        self.split_misses: i64 = counter("l1d.split_misses")
        self.chain_ends: Final = vec[i64]([0] * _N_CHAINS)  # by the low bits of their code
        self.chain_end: i64 = 0  # of the latest
        self.code_start: i64 = 0  # these two are of the latest fetch
        self.code_attributes: i64 = ENDS_IN_RETURN
        self.repeats = False  # a string instruction is going round, and is not issued again

    def request_time(self) -> i64:
        """When the translation of the next access would send a request to the caches."""
        if not self.overlaps:
            return self.clock.now + self.tlb_cycles + self.walk_cycles
        return self.issued_at if self.retired_at == self.clock.now else self.clock.now

    def run_one(self, batch: Batch, space: AddressSpace, page: i64, word: i64) -> None:
        """Make the part of the next access that lies in a page, whose valid entry is `word`."""
        address, attributes = batch.addresses[batch.position], batch.attributes[batch.position]
        start = u64(page) << u64(self.page_shift & 63)
        self.enter(space)
        self._begin()
        if start > address:
            address, attributes = start, attributes - (i64(start - address) << SIZE_SHIFT)
            self.n_reads = self.n_reads - (attributes & READ) & FIELD_MASK  # it is the same read
        else:
            self._issue(address, attributes, self.overlaps)
        self.packet.pc = batch.pc(batch.position)
        self.latency = self._reach(address, attributes, word, self.tlb_cycles, self.walk_cycles)
        self.tlb_cycles = self.walk_cycles = 0
        self._end()

    def enter(self, space: AddressSpace) -> None:
        """Say whose accesses come next."""
        self.salt = (space.index & _SPACE_MASK) << SPACE_SHIFT
        if self.crosses_pages:
            self.packet.entries = space.table.ptes

    def translate(self, cell: i64, page: i64, kind: i64, word: i64) -> None:  # inline
        """Put a page's valid entry in a cell, with its address as the first cache knows it."""
        start = u64(page) << u64(self.page_shift & 63)
        self.words[cell] = word
        if self.fetch.is_virtual if kind & FETCH else self.data.is_virtual:
            self.origins[cell] = i64(start & ADDRESS_MASK) ^ self.salt
        else:
            self.origins[cell] = self.packet.physical(start, word)

    def run(self, batch: Batch, n: i64, data_tlb: i64, fetch_tlb: i64) -> i64:
        """Make the next `n` accesses, which are in `cells`, and return how many began before the
        horizon. Each stays in one page, and has spent the last two's cycles in its TLB."""
        self._begin()
        i: i64 = 0
        while i < n and self.clock.now < self.clock.horizon:
            first = i
            if self.overlaps:
                i = self._overlap_hits(batch, i, n, data_tlb, fetch_tlb)
            else:
                i = self._wait_for_data(batch, i, n, data_tlb)
            if not (self.overlaps or self.is_issued):
                i = self._wait_for_hits(batch, i, n, data_tlb, fetch_tlb)
            self.log.seq += i - first
            if self.is_issued:
                at, word = batch.position + i, self.words[self.cells[i]]
                address, attributes = batch.addresses[at], batch.attributes[at]
                self.packet.pc, self.is_issued = batch.pc(at), False
                self._reach(
                    address, attributes, word, fetch_tlb if attributes & FETCH else data_tlb, 0
                )
                self.log.seq += 1
                i += 1
        self._end()
        return i

    def _wait_for_data(self, batch: Batch, first: i64, n: i64, tlb: i64) -> i64:  # unchecked
        """Speed: `_wait_for_hits`, while each is of data on one line and so takes as long."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        cells = self.cells
        origins = self.origins
        data, clock, start = self.data, self.clock, batch.position
        hints = data.sets.hints
        words = data.sets.words
        used = data.sets.used
        i, time, shift, line = first, data.sets.time - first + 1, data.shift & 63, data.line
        offset_mask = u64((1 << (self.page_shift & 63)) - 1)
        if clock.horizon - clock.now < (n - i) * (tlb + data.cycles):
            return i
        while i < n:
            attributes = all_attributes[start + i]
            place = origins[cells[i]] + i64(addresses[start + i] & offset_mask)
            if attributes & _CODE or (place & line - 1) + (attributes >> SIZE_SHIFT) > line:
                break
            slot = plain_hit(hints, words, place >> shift, attributes >> 1 & 1)
            if slot == NOT_HELD:
                self.is_issued = True
                break
            used[slot] = time + i
            i += 1
        data.sets.time += i - first
        data.n_hits += i - first
        self.in_tlbs += (i - first) * tlb
        clock.now += (i - first) * (tlb + data.cycles)
        return i

    def _overlap_hits(self, batch: Batch, i: i64, n: i64, data_tlb: i64, fetch_tlb: i64) -> i64:
        return self._take_hits(batch, i, n, data_tlb, fetch_tlb, True)

    def _wait_for_hits(self, batch: Batch, i: i64, n: i64, data_tlb: i64, fetch_tlb: i64) -> i64:
        return self._take_hits(batch, i, n, data_tlb, fetch_tlb, False)

    def _take_hits(  # inline, unchecked
        self, batch: Batch, i: i64, n: i64, data_tlb: i64, fetch_tlb: i64, overlaps: bool
    ) -> i64:
        """Speed: `overlaps` is a constant, so each kind of core gets a loop of its own."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        clock, fetch, data, start = self.clock, self.fetch, self.data, batch.position
        offset_mask = u64((1 << (self.page_shift & 63)) - 1)
        while i < n and clock.now < clock.horizon:
            address, attributes = addresses[start + i], all_attributes[start + i]
            place = self.origins[self.cells[i]] + i64(address & offset_mask)
            if attributes & FETCH:
                is_made = self._take_hit(fetch, address, place, attributes, fetch_tlb, overlaps)
            else:
                is_made = self._take_hit(data, address, place, attributes, data_tlb, overlaps)
            if not is_made:
                self.is_issued = True
                break
            i += 1
        return i

    def _begin(self) -> None:  # inline
        if self.clock.now != self.retired_at:
            self.issued_at = self.retired_at = self.clock.now
            self.head, self.full_at = self.tail, END_OF_TIME
            self.counts_instructions = self.repeats = False

    def _end(self) -> None:
        """Count what has been done, and charge each cycle to its part."""
        clock, others = self.clock, self.computed + self.in_tlbs + self.in_walks
        clock.counters[COMPUTE] += self.computed
        clock.counters[TLB] += self.in_tlbs
        clock.counters[WALK] += self.in_walks
        clock.counters[MEMORY] += clock.now - self.retired_at - others
        self.retired_at, self.computed, self.in_tlbs, self.in_walks = clock.now, 0, 0, 0
        self.data.count(clock)
        self.fetch.count(clock)

    def _issue(self, address: u64, attributes: i64, overlaps: bool) -> None:  # inline
        """Issue the instructions that start with an access."""
        n = attributes >> INSTRUCTIONS_SHIFT & FIELD_MASK
        if overlaps:
            if not self.counts_instructions:
                self.counts_instructions, n = n > 0, max(n, 1)
            elif attributes & FETCH:
                self._enter_code(address, attributes)
        if n > 0 and not self.repeats:
            fraction = self.fraction + n * self.per_instruction
            self.fraction = fraction & _FRACTION_MASK
            self._compute(fraction >> _FRACTION_BITS)
            self.position += n
            while self.position >= self.full_at:
                self._retire_oldest()

    def _take_hit(  # inline
        self, first: FirstLevel, address: u64, place: i64, attributes: i64, tlb: i64, overlaps: bool
    ) -> bool:
        """Issue an access, and make it if it is a plain hit in `first`, on one line or two.

        `place` is its address there, and its lookup took `tlb` cycles.
        """
        self._issue(address, attributes, overlaps)
        if not first.renew(place, attributes):
            return False
        latency = first.cycles
        if overlaps and attributes & FETCH:
            latency = 0  # it fetches ahead of issue
        starts_at = self._starts_at(attributes, overlaps)
        ends_at = starts_at + tlb + latency
        if (place | first.line - 1) + 1 < place + (attributes >> SIZE_SHIFT):
            following = (place | first.line - 1) + 1
            is_longer = following + first.line < place + (attributes >> SIZE_SHIFT)
            if is_longer or not first.renew(following, attributes):
                return False
            first.n_hits += 1
            if overlaps:
                ends_at = self.packet.after_arrival(following, ends_at)
            else:
                ends_at += latency
        first.n_hits += 1
        if overlaps:
            ends_at = self.packet.after_arrival(place, ends_at)
        self._complete(attributes, starts_at, ends_at, tlb, 0, latency, overlaps)
        return True

    def _reach(self, address: u64, attributes: i64, word: i64, tlb: i64, walk: i64) -> i64:
        """Take each line of an access through the caches, up to the end of its small page.

        Returns its latency, which for a core that waits leaves out `tlb` and `walk`.
        """
        packet, overlaps = self.packet, self.overlaps
        line = self.fetch.line if attributes & FETCH else self.data.line
        physical, size = packet.physical(address, word), attributes >> SIZE_SHIFT
        end = min(physical + size, (physical | (1 << (self.page_shift & 63)) - 1) + 1)
        packet.page_mask = u64((1 << (self.page_shift + (word >> ORDER_SHIFT & 63) & 63)) - 1)
        first = starts_at = self._starts_at(attributes, overlaps)
        delay, walking = tlb + walk, walk  # of the first line alone
        ends_at: i64 = 0
        longest: i64 = 0
        misses_before = self.clock.counters[self.data_misses]
        while physical < end:
            latency = self._request(address, physical, attributes, starts_at + delay)
            if overlaps and (packet.missed or walking > 0 or not self.data.is_cache):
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
        self._complete(attributes, starts_at, ends_at, tlb, walk, longest, overlaps)
        return ends_at - starts_at if overlaps else ends_at - first - tlb - walk

    def _request(self, address: u64, physical: i64, attributes: i64, time: i64) -> i64:  # inline
        """Send for one line, and return its latency. A core that overlaps sends at issue."""
        packet = self.packet
        packet.address, packet.sent_at = address, self.issued_at if self.overlaps else time
        packet.queued, packet.trains = 0, True
        packet.missed = packet.was_prefetched = False
        virtual = i64(address & ADDRESS_MASK) ^ self.salt
        by_kernel = attributes & BY_KERNEL == BY_KERNEL
        latency = self.caches.access(virtual, physical, attributes & ALL_RIGHTS, by_kernel)
        if attributes & FETCH and self.overlaps and self.fetch.is_cache and not packet.missed:
            return 0
        return latency

    def _starts_at(self, attributes: i64, overlaps: bool) -> i64:  # inline, unchecked
        if not overlaps:
            return self.clock.now
        if attributes & FETCH:
            return self.issued_at
        back = attributes >> DEPENDENCE_SHIFT & FIELD_MASK
        source = self.read_ends[self.n_reads - back & FIELD_MASK]
        return max(self.issued_at, source)

    def _complete(  # inline, unchecked
        self,
        attributes: i64,
        starts_at: i64,
        ends_at: i64,
        tlb: i64,
        walk: i64,
        latency: i64,
        overlaps: bool,
    ) -> None:
        """Stall for as long as an access ends after its turn to retire."""
        if not overlaps:
            self.in_tlbs += tlb
            self.in_walks += walk
            self.clock.now = ends_at
            return
        if attributes & READ:
            self.read_ends[self.n_reads] = ends_at
            self.n_reads = self.n_reads + 1 & FIELD_MASK
            self.read_ends[self.n_reads] = 0  # which is 0 reads back, for an access that needs none
        elif attributes & FETCH:
            self.issued_at = max(self.issued_at, ends_at)  # nothing is issued until it is fetched
        else:
            # The store buffer hides a write's latency, but not a queue for bandwidth.
            ends_at = max(starts_at, ends_at - tlb - walk - max(latency, self.miss_cycles))
        if ends_at > self.clock.now:
            if tlb + walk > 0:
                self._share_stall(ends_at - self.clock.now, tlb, walk, latency)
            self._hold_window(ends_at)

    def _enter_code(self, address: u64, attributes: i64) -> None:  # inline, unchecked
        """Begin the code of a fetch."""
        start, before = i64(address & ADDRESS_MASK), self.code_attributes
        self.repeats = start == self.code_start and attributes >> SIZE_SHIFT <= _LONGEST_REPEATED
        if self.repeats:
            return
        branch = self.code_start + (before >> SIZE_SHIFT)
        self.code_start, self.code_attributes = start, attributes
        if start != branch:  # a jump ends its cycle's issue
            self.fraction = self.fraction + _FRACTION_MASK & ~_FRACTION_MASK
        guesses = self.mispredict_cycles > 0 and before & ENDS_IN_RETURN == 0
        if guesses and not self.predictor.predicts(branch, start):
            self._recover()
        chain = attributes >> DEPENDENCE_SHIFT & CHAIN_MASK
        chain += (attributes >> FLOATS_SHIFT & FLOATS_MASK) * self.float_cycles
        if chain > 0:
            slot = start & _N_CHAINS - 1
            self.chain_end = max(self.issued_at, self.chain_ends[slot]) + chain
            self.chain_ends[slot] = self.chain_end
            self._compute_until(self.chain_end)

    def _compute_until(self, ends_at: i64) -> None:  # inline
        if ends_at > self.clock.now:
            self.computed += ends_at - self.clock.now
            self._hold_window(ends_at)

    def _recover(self) -> None:
        """A mispredicted branch is taken to have needed the latest read and the latest chain."""
        self.clock.counters[self.mispredictions] += 1
        known_at = max(self.chain_end, self.read_ends[self.n_reads - 1 & FIELD_MASK])
        self.issued_at = max(self.issued_at, known_at) + self.mispredict_cycles
        self._compute_until(self.issued_at)

    def _compute(self, cycles: i64) -> None:  # inline
        self.computed += cycles
        self.issued_at += cycles
        self.clock.now += cycles

    def _share_stall(self, stall: i64, tlb: i64, walk: i64, memory: i64) -> None:
        """Share out a stall as the access's latency is shared among the last three."""
        latency = tlb + walk + memory
        if stall < latency:
            tlb, walk = _share(tlb, stall, latency), _share(walk, stall, latency)
        self.in_tlbs += tlb
        self.in_walks += walk

    def _hold_window(self, ends_at: i64) -> None:  # inline, unchecked
        """The latest instruction retires only then, and stays in the window meanwhile."""
        if self.head == self.tail or self.positions[self.tail - 1 & self.mask] < self.position:
            self.positions[self.tail & self.mask] = self.position
            self.tail += 1
            self.full_at = min(self.full_at, self.position + self.window)
        self.ends[self.tail - 1 & self.mask] = self.clock.now = ends_at

    def _retire_oldest(self) -> None:  # inline, unchecked
        self.issued_at = max(self.issued_at, self.ends[self.head & self.mask])
        self.head += 1
        self.full_at = END_OF_TIME
        if self.head < self.tail:
            self.full_at = self.positions[self.head & self.mask] + self.window


def _share(part: i64, stall: i64, latency: i64) -> i64:
    if latency < 1 << 31:
        return part * stall // latency
    return int(part) * int(stall) // int(latency)
