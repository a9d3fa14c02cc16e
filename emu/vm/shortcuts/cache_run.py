# compiled
"""Take a run of translated accesses through the port, and most of them no further than that.

A *plain* hit in the first cache changes nothing but the order of its set, so it needs no packet.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.rng import Rng
from emu.vm.access import FETCH, SIZE_SHIFT, Batch
from emu.vm.hardware.cache import Cache, Level
from emu.vm.hardware.cache_sets import NOT_HELD, CacheSets, plain_hit
from emu.vm.hardware.packet import ADDRESS_MASK
from emu.vm.hardware.pipeline import Pipeline
from emu.vm.hardware.port import Port
from emu.vm.hardware.translator import Translator
from emu.vm.tlb_policy import TlbPolicy

N_CELLS: Final = 2048
_NOT_DATA: Final = 0x2000003FF4  # the attributes of a fetch, of instructions, and of the kernel


@final
class FirstLevel:
    """Where one kind of access goes first. If it has no plain hits, its `sets` stay empty."""

    def __init__(self, level: Level, line: i64, tlb_cycles: i64, overlaps: bool) -> None:
        cache = level if isinstance(level, Cache) else None
        self.cache: Final = cache
        self.is_virtual = cache is not None and cache.is_virtual
        sets = cache.sets if cache is not None and cache.has_plain_hits() else None
        if sets is None or (self.is_virtual and overlaps):  # a line in flight is known physically
            sets = CacheSets(1, 1, TlbPolicy(1, 1, Rng(0, "")), -1)
        self.sets: Final[CacheSets] = sets
        self.shift: i64 = 0 if cache is None else int(cache.shift)
        self.line = line
        self.cycles: i64 = level.cycles
        self.tlb_cycles = tlb_cycles
        self.n_hits: i64 = 0  # that are yet to be counted

    def renew(self, place: i64, attributes: i64) -> bool:  # inline
        """Take a plain hit on a line, if it is one. `place` is the address that it goes by."""
        return self.sets.renew(place >> (self.shift & 63), attributes >> 1 & 1)

    def count(self) -> None:
        if self.cache is not None:
            self.cache.log.clock.counters[self.cache.lookups] += self.n_hits
            self.cache.log.clock.counters[self.cache.hits] += self.n_hits
            self.n_hits = 0


@final
class CacheRun:
    """Each access stays in one page, has hit in its TLB, and has a *cell* for that page."""

    def __init__(self, translator: Translator, cells: vec[i64]) -> None:
        port, caches = translator.port, translator.port.caches
        tlb, fetch_tlb, overlaps = translator.tlb, translator.fetch_tlb, port.pipeline.overlaps
        self.port: Final[Port] = port
        self.pipeline: Final[Pipeline] = port.pipeline
        self.packet: Final = port.packet
        self.log: Final = translator.log
        self.data: Final = FirstLevel(caches.data, port.data_line, tlb.hit_cycles, overlaps)
        self.fetch: Final = FirstLevel(
            caches.fetch, port.fetch_line, fetch_tlb.hit_cycles, overlaps
        )
        self.offset_mask: u64 = translator.offset_mask
        self.cells: Final = cells  # by access
        self.words: Final = vec[i64]([0] * N_CELLS)  # by cell: its page's entry,
        self.origins: Final = vec[i64]([0] * N_CELLS)  # and its address in the first cache
        self.is_issued = False  # the access that a loop has stopped at

    def translate(self, cell: i64, page: i64, kind: i64, word: i64) -> None:  # inline
        """Put a page's valid entry in a cell, for one kind of access."""
        start = u64(page) << u64(self.port.page_shift & 63)
        self.words[cell] = word
        if self.fetch.is_virtual if kind & FETCH else self.data.is_virtual:
            self.origins[cell] = i64(start & ADDRESS_MASK) ^ self.port.salt
        else:
            self.origins[cell] = self.packet.physical(start, word)

    def run(self, batch: Batch, n: i64, is_timeless: bool) -> i64:
        """Make the next `n` accesses, and return how many began before the horizon."""
        pipeline, clock, i = self.pipeline, self.port.clock, i64(0)
        pipeline.begin(batch)
        while i < n and clock.now < clock.horizon:
            first = i
            if pipeline.overlaps:
                i = self._overlap_hits(batch, i, n)
            else:
                i = self._wait_for_data(batch, i, n, is_timeless)
                if not self.is_issued:
                    i = self._wait_for_hits(batch, i, n)
            self.log.seq += i - first
            if self.is_issued:
                self._send(batch, batch.position + i, self.words[self.cells[i]])
                i += 1
        pipeline.end()
        self.data.count()
        self.fetch.count()
        return i

    def _send(self, batch: Batch, i: i64, word: i64) -> None:  # inline
        address, attributes = batch.addresses[i], batch.attributes[i]
        tlb = self.fetch.tlb_cycles if attributes & FETCH else self.data.tlb_cycles
        self.packet.pc, self.is_issued = batch.pc(i), False
        self.port.send(address, attributes, word, tlb, 0)
        self.log.seq += 1

    def _wait_for_data(  # unchecked
        self, batch: Batch, first: i64, n: i64, is_timeless: bool
    ) -> i64:
        """`_wait_for_hits`, while each is of data on one line. On a timeless port, it may miss."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        cells = self.cells
        origins = self.origins
        data, clock, start, i = self.data, self.port.clock, batch.position, first
        hints = data.sets.hints
        words = data.sets.words
        used = data.sets.used
        shift, line, offset_mask = data.shift & 63, data.line, self.offset_mask & ADDRESS_MASK
        n = min(n, i + (clock.horizon - clock.now) // (data.tlb_cycles + self.port.longest + 1))
        n_others = waited = i64(0)
        while i < n:
            time, slot = data.sets.time - i + 1, i64(0)
            while i < n:
                attributes = all_attributes[start + i]
                place = origins[cells[i]] + i64(addresses[start + i] & offset_mask)
                if attributes & _NOT_DATA or (place & line - 1) + (attributes >> SIZE_SHIFT) > line:
                    break
                slot = plain_hit(hints, words, place >> shift, attributes >> 1 & 1)
                if slot == NOT_HELD:
                    break
                used[slot] = time + i
                i += 1
            data.sets.time = time + i
            if slot != NOT_HELD or not is_timeless:
                self.is_issued = slot == NOT_HELD
                break
            waited += self.port.latency_of(batch, start + i, self.words[cells[i]])
            i, n_others = i + 1, n_others + 1
        data.n_hits += i - first - n_others
        waited += (i - first) * data.tlb_cycles + (i - first - n_others) * data.cycles
        self.pipeline.in_tlbs += (i - first) * data.tlb_cycles
        self.pipeline.waited += waited
        clock.now += waited
        return i

    def _overlap_hits(self, batch: Batch, i: i64, n: i64) -> i64:
        return self._take_hits(batch, i, n, True)

    def _wait_for_hits(self, batch: Batch, i: i64, n: i64) -> i64:
        return self._take_hits(batch, i, n, False)

    def _take_hits(self, batch: Batch, i: i64, n: i64, overlaps: bool) -> i64:  # inline, unchecked
        """Go on from access `i` until one is no plain hit, and return which that is."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        pipeline, fetch, data, start = self.pipeline, self.fetch, self.data, batch.position
        offset_mask = self.offset_mask & ADDRESS_MASK
        while i < n and pipeline.clock.now < pipeline.clock.horizon:
            address, attributes = addresses[start + i], all_attributes[start + i]
            place = self.origins[self.cells[i]] + i64(address & offset_mask)
            if attributes & FETCH:
                is_made = self._take_hit(pipeline, fetch, address, place, attributes, overlaps)
            else:
                is_made = self._take_hit(pipeline, data, address, place, attributes, overlaps)
            if not is_made:
                self.is_issued = True
                break
            i += 1
        return i

    def _take_hit(  # inline
        self,
        pipeline: Pipeline,
        first: FirstLevel,
        address: u64,
        place: i64,
        attributes: i64,
        overlaps: bool,
    ) -> bool:
        """Issue an access, and do as `Port.send` would if it is a plain hit on one line or two."""
        pipeline.issue(address, attributes, overlaps)
        if not first.renew(place, attributes):
            return False
        tlb, latency = first.tlb_cycles, first.cycles
        if overlaps and attributes & FETCH:
            latency = 0
        starts_at = pipeline.starts_at(attributes, overlaps)
        ends_at = starts_at + tlb + latency
        following, end = (place | first.line - 1) + 1, place + (attributes >> SIZE_SHIFT)
        if following < end:
            if following + first.line < end or not first.renew(following, attributes):
                return False
            first.n_hits += 1
            if overlaps:
                ends_at = self.packet.after_arrival(following, ends_at)
            else:
                ends_at += latency
        first.n_hits += 1
        if overlaps:
            ends_at = self.packet.after_arrival(place, ends_at)
        pipeline.complete(place, attributes, starts_at, ends_at, tlb, 0, latency, overlaps)
        return True
