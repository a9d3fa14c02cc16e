# compiled
"""When a core's instructions and accesses end, given that it can overlap them."""

from math import ceil
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import COMPUTE, MEMORY, TLB, WALK, Clock, counter
from emu.config.schema import Config
from emu.vm.access import (
    ALL_RIGHTS,
    BATCH,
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
from emu.vm.hardware.cache_sets import DIRTY, LINE_SHIFT, CacheSets
from emu.vm.hardware.core_caches import CoreCaches
from emu.vm.hardware.packet import ADDRESS_MASK, IN_FLIGHT, SPACE_SHIFT
from emu.vm.spaces.space import AddressSpace

N_TRANSLATIONS: Final = 2048
OWN_CELL: Final = N_TRANSLATIONS  # one more, for `run_one`
_FRACTION_BITS: Final = 24
_SPACE_MASK: Final = 0x1FFF
_N_CHAINS: Final = 4096
_LONGEST_REPEATED: Final = 3  # bytes in an instruction such as `rep stosq`


@final
class Places:
    """Room for so many things to be under way. They are taken in turn."""

    def __init__(self, n: int) -> None:
        self.ends: Final = vec[i64]([0] * n)
        self.oldest: i64 = 0

    def take(self, time: i64, cycles: i64) -> i64:
        """Hold one for some cycles, as soon after `time` as it is free. Returns when that is."""
        time = max(time, self.ends[self.oldest])
        self.ends[self.oldest] = time + cycles
        self.oldest += 1
        if self.oldest == len(self.ends):
            self.oldest = 0
        return time


@final
class FirstLevel:
    """Speed: the first cache that an access comes to, as the pipeline's loop looks at it.

    A plain hit changes nothing but the order of its set, so the loop takes it with no packet.
    """

    def __init__(self, level: Level, page_size: int) -> None:
        cache = level if isinstance(level, Cache) else None
        sets = cache.sets if cache is not None and cache.has_plain_hits() else None
        self.level: Final = level
        self.is_cache = cache is not None
        self.sets: Final[CacheSets | None] = sets
        self.words: Final = vec[i64]([-1]) if sets is None else sets.words
        self.set_mask: i64 = 0 if sets is None else max(sets.set_mask, 0)
        self.n_ways: i64 = 0 if sets is None else sets.n_ways
        self.is_virtual = cache is not None and cache.is_virtual
        self.shift: i64 = 0 if cache is None else cache.shift
        self.line: i64 = page_size if cache is None else min(1 << int(cache.shift), page_size)
        self.cycles: i64 = level.cycles

    def renew(self, line: i64, writes: i64) -> bool:
        """Take a plain hit, if this is one."""
        return self.sets is not None and self.sets.renew(line, writes)

    def count(self, clock: Clock, n_hits: i64) -> None:
        if n_hits > 0 and isinstance(self.level, Cache):
            clock.counters[self.level.lookups] += n_hits
            clock.counters[self.level.hits] += n_hits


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
        self.data: Final = FirstLevel(caches.data, config.mmu.page_size)
        self.fetch: Final = FirstLevel(caches.fetch, config.mmu.page_size)
        self.page_shift: i64 = config.mmu.page_shift
        below = [cache.cycles for name, cache in caches.levels.items() if name != "l1i"]
        self.miss_cycles: i64 = sum(below) + config.memory.access_cycles  # with no queue
        self.window: i64 = cpu.window
        self.overlaps = cpu.window > 1
        self.per_instruction: i64 = ceil((1 << _FRACTION_BITS) / cpu.width)
        # What it is given: by access, a cell; and by cell, a small page's physical address.
        self.translations: Final = vec[i64]([0] * BATCH)
        self.bases: Final = vec[i64]([0] * (OWN_CELL + 1))
        self.orders: Final = vec[i64]([0] * (OWN_CELL + 1))  # of the pages that those are in
        self.tlb_cycles: i64 = 0  # that the next access's translation has taken
        self.walk_cycles: i64 = 0
        self.skipped: i64 = 0  # its bytes in earlier pages
        self.latency: i64 = 0  # of the accesses last run
        self.fraction: i64 = 0  # of a cycle, owed for instructions
        self.counts_instructions = False  # if not, each overlapped access is one
        self.position: i64 = 0  # how many instructions have been issued
        self.issued_at: i64 = 0
        self.retired_at: i64 = 0
        # A queue of the accesses in the window that stalled: each one's position, and its end.
        self.mask: i64 = (1 << cpu.window.bit_length()) - 1
        self.positions: Final = vec[i64]([0] * (self.mask + 1))
        self.ends: Final = vec[i64]([0] * (self.mask + 1))
        self.head: i64 = 0
        self.tail: i64 = 0
        self.read_ends: Final = vec[i64]([0] * (FIELD_MASK + 1))  # of the latest reads
        self.n_reads: i64 = 0
        self.misses: Final = Places(cpu.outstanding_misses)
        self.walks: Final = Places(cpu.outstanding_walks) if cpu.outstanding_walks else None
        self.crosses_pages = cpu.prefetch_across_pages
        self.predictor: Final = BranchPredictor() if cpu.mispredict_cycles else None
        self.mispredict_cycles: i64 = cpu.mispredict_cycles
        self.float_cycles: i64 = cpu.float_cycles
        self.mispredictions: i64 = counter("branch.mispredictions")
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

    def run_one(self, batch: Batch, space: AddressSpace, page: i64) -> None:
        """Make the part of the next access that lies in `page`, as translated in OWN_CELL."""
        address, start = batch.addresses[batch.position], u64(page) << u64(self.page_shift & 63)
        self.translations[0] = OWN_CELL
        if start > address:
            self.skipped = i64(start - address)
        is_fetch = batch.attributes[batch.position] & FETCH != 0
        self.packet.served_by = self.fetch.level.name if is_fetch else self.data.level.name
        self.run(batch, space, 1, self.tlb_cycles, self.tlb_cycles)
        self.tlb_cycles = self.walk_cycles = self.skipped = 0

    def run(self, batch: Batch, space: AddressSpace, n: i64, data_tlb: i64, fetch_tlb: i64) -> i64:
        """Make the next `n` accesses, each up to the end of its page, and return how many began
        before the horizon. The last two are the cycles that each kind has spent in TLBs.

        Speed: this is the innermost loop of a machine with caches, so it works in locals.
        """
        clock, data, fetch = self.clock, self.data, self.fetch
        if clock.now != self.retired_at:
            self.issued_at, self.head, self.counts_instructions = clock.now, self.tail, False
            self.repeats = False
        if self.crosses_pages:
            self.packet.entries = space.table.ptes
        addresses = batch.addresses
        all_attributes = batch.attributes
        translations = self.translations
        bases = self.bases
        read_ends = self.read_ends
        arrivals = self.packet.arrivals
        start, now, horizon, issued = batch.position, clock.now, clock.horizon, self.issued_at
        overlaps, skipped, walk = self.overlaps, self.skipped, self.walk_cycles
        offset_mask: i64 = (1 << self.page_shift) - 1
        salt = (space.index & _SPACE_MASK) << SPACE_SHIFT
        line_shift = self.packet.line_shift & 63
        made: i64 = 0
        numbered: i64 = 0
        total: i64 = 0
        n_data_hits: i64 = 0
        n_fetch_hits: i64 = 0
        in_tlbs: i64 = 0  # these two are for a core that waits for each access
        in_memory: i64 = 0
        while made < n and (now < horizon or made == 0):
            address, attributes = addresses[start + made], all_attributes[start + made]
            size, cell = (attributes >> SIZE_SHIFT) - skipped, translations[made]
            address += u64(skipped)
            if attributes & FETCH and skipped == 0 and self.counts_instructions and overlaps:
                issued, now = self._enter_code(i64(address & ADDRESS_MASK), attributes, issued, now)
            n_instructions = attributes >> INSTRUCTIONS_SHIFT & FIELD_MASK
            if skipped == 0 and (n_instructions > 0 or (overlaps and not self.counts_instructions)):
                cycles = self._issue(n_instructions)
                now += cycles
                issued = max(issued + cycles, self.issued_at)
            starts_at = now
            if overlaps:
                self.n_reads += attributes & READ & i64(skipped == 0)
                back = attributes >> DEPENDENCE_SHIFT & FIELD_MASK & (attributes >> 2 & 1) - 1
                source = read_ends[self.n_reads - back + 1 - (attributes & READ) & FIELD_MASK]
                starts_at = max(issued, source * i64(back > 0))
            tlb = fetch_tlb if attributes & FETCH else data_tlb
            while True:  # for each line
                physical = bases[cell] + (i64(address & ADDRESS_MASK) & offset_mask)
                virtual = i64(address & ADDRESS_MASK) ^ salt
                latency: i64 = -1
                if attributes & FETCH:
                    step = fetch.line - (physical & fetch.line - 1)
                    line = (virtual if fetch.is_virtual else physical) >> (fetch.shift & 63)
                    newest = fetch.words[(line & fetch.set_mask) * fetch.n_ways]
                    if newest | DIRTY == line << LINE_SHIFT | DIRTY or fetch.renew(line, 0):
                        latency = fetch.cycles * i64(not overlaps)  # it fetches ahead of issue
                        n_fetch_hits += 1
                else:
                    step, writes = data.line - (physical & data.line - 1), attributes >> 1 & 1
                    line = (virtual if data.is_virtual else physical) >> (data.shift & 63)
                    newest = data.words[(line & data.set_mask) * data.n_ways] | DIRTY - writes
                    if newest == line << LINE_SHIFT | DIRTY or data.renew(line, writes):
                        latency = data.cycles
                        n_data_hits += 1
                if latency >= 0 and walk == 0:
                    ends_at = starts_at + tlb + latency
                    if arrivals[physical >> line_shift & IN_FLIGHT - 1] > ends_at:
                        ends_at = max(ends_at, self.packet.arrival(physical))
                else:
                    clock.now, self.packet.address = now, address
                    self.log.seq += made - numbered  # so that a miss is numbered after them
                    numbered = made
                    self.packet.sent_at = issued if overlaps else now + tlb + walk
                    self.packet.page_mask = u64((offset_mask + 1 << self.orders[cell]) - 1)
                    self.packet.pc = batch.pc(start + made)
                    starts_at, ends_at, latency = self._go_further(
                        virtual, physical, attributes, starts_at, tlb, walk, latency
                    )
                    horizon = clock.horizon
                if overlaps:
                    total += ends_at - starts_at
                    if attributes & READ:
                        read_ends[self.n_reads & FIELD_MASK] = ends_at
                    elif attributes & FETCH:
                        issued = max(issued, ends_at)  # nothing is issued until it is fetched
                    else:
                        # The store buffer hides a write's latency, but not a queue for bandwidth.
                        hidden = tlb + walk + max(latency, self.miss_cycles)
                        ends_at = max(starts_at, ends_at - hidden)
                    if ends_at > now:
                        self._stall(ends_at - now, ends_at, tlb, walk, latency)
                        now = ends_at
                else:
                    in_tlbs += tlb
                    in_memory += ends_at - now - tlb - walk
                    now = ends_at
                if size <= step or physical + step & offset_mask == 0:
                    break
                address, size, tlb, walk = address + u64(step), size - step, 0, 0
                if not overlaps:
                    starts_at = now
            made += 1
        clock.now = self.retired_at = now
        self.log.seq -= numbered  # numbering them is for the caller
        self.issued_at, self.latency = issued, total if overlaps else in_memory
        if not overlaps:
            clock.counters[TLB] += in_tlbs
            clock.counters[WALK] += self.walk_cycles
            clock.counters[MEMORY] += in_memory
        data.count(clock, n_data_hits)
        fetch.count(clock, n_fetch_hits)
        return made

    def _enter_code(self, start: i64, attributes: i64, issued: i64, now: i64) -> tuple[i64, i64]:
        """Begin the code of a fetch. Returns the new times of issue and of retirement."""
        before, size = self.code_attributes, attributes >> SIZE_SHIFT
        self.repeats = start == self.code_start and size <= _LONGEST_REPEATED
        if self.repeats:
            return issued, now
        branch, ends_at = self.code_start + (before >> SIZE_SHIFT), now
        self.code_start, self.code_attributes = start, attributes
        if start != branch and self.fraction > 0:  # a jump ends its cycle's issue
            issued, ends_at, self.fraction = issued + 1, now + 1, 0
        predictor = self.predictor if before & ENDS_IN_RETURN == 0 else None
        if predictor is not None and not predictor.predicts(branch, start):
            # The branch is taken to have needed the latest read and the latest chain.
            self.clock.counters[self.mispredictions] += 1
            issued = max(max(issued, self.chain_end), self.read_ends[self.n_reads & FIELD_MASK])
            issued += self.mispredict_cycles
            ends_at = max(ends_at, issued)
        chain = attributes >> DEPENDENCE_SHIFT & CHAIN_MASK
        chain += (attributes >> FLOATS_SHIFT & FLOATS_MASK) * self.float_cycles
        if chain > 0:
            slot = start & _N_CHAINS - 1
            self.chain_end = self.chain_ends[slot] = max(issued, self.chain_ends[slot]) + chain
            ends_at = max(ends_at, self.chain_end)
        if ends_at > now:
            self.clock.counters[COMPUTE] += ends_at - now
            self._hold_window(ends_at)
        return issued, ends_at

    def _issue(self, n: i64) -> i64:
        """Issue some instructions, and return the cycles that they take.

        It leaves in `issued_at` the end of the last stall that they have had to wait for.
        """
        self.counts_instructions = self.counts_instructions or n > 0
        n = 0 if self.repeats else max(n, 1)
        fraction = self.fraction + n * self.per_instruction
        self.fraction = fraction & (1 << _FRACTION_BITS) - 1
        self.clock.counters[COMPUTE] += fraction >> _FRACTION_BITS
        self.position += n
        left = self.position - self.window
        while self.head < self.tail and self.positions[self.head & self.mask] <= left:
            self.issued_at = self.ends[self.head & self.mask]
            self.head += 1
        return fraction >> _FRACTION_BITS

    def _go_further(
        self,
        virtual: i64,
        physical: i64,
        attributes: i64,
        starts_at: i64,
        tlb: i64,
        walk: i64,
        latency: i64,
    ) -> tuple[i64, i64, i64]:
        """Time an access that needed a walk, or whose `latency` is not known to be a plain hit's.

        Returns when it starts and ends, and its latency in the caches and memory.
        """
        packet = self.packet
        packet.queued, packet.missed, packet.trains = 0, False, True
        if latency < 0:
            latency = self.caches.access(virtual, physical, attributes & ALL_RIGHTS)
            if attributes & FETCH and self.overlaps and self.fetch.is_cache and not packet.missed:
                latency = 0
        if self.overlaps and (packet.missed or walk > 0 or not self.data.is_cache):
            if walk > 0 and self.walks is not None:
                starts_at = self.walks.take(starts_at, walk)
            starts_at = self.misses.take(starts_at, tlb + walk + latency)
        ends_at = max(starts_at + tlb + walk, packet.sent_at + packet.queued) + latency
        if packet.missed:
            packet.expect(physical, ends_at)
        else:
            ends_at = max(ends_at, packet.arrival(physical))
        return starts_at, ends_at, latency

    def _stall(self, stall: i64, ends_at: i64, tlb: i64, walk: i64, memory: i64) -> None:
        """Share out a stall as the access's latency is shared among the last three."""
        clock, latency = self.clock, tlb + walk + memory
        if stall < latency and tlb + walk > 0:
            tlb, walk = _share(tlb, stall, latency), _share(walk, stall, latency)
        clock.counters[TLB] += tlb
        clock.counters[WALK] += walk
        clock.counters[MEMORY] += stall - tlb - walk
        self._hold_window(ends_at)

    def _hold_window(self, ends_at: i64) -> None:
        """The latest instruction stays in the window until then."""
        if self.head == self.tail or self.positions[self.tail - 1 & self.mask] < self.position:
            self.positions[self.tail & self.mask] = self.position
            self.tail += 1
        self.ends[self.tail - 1 & self.mask] = ends_at


def _share(part: i64, stall: i64, latency: i64) -> i64:
    if latency < 1 << 31:
        return part * stall // latency
    return int(part) * int(stall) // int(latency)
