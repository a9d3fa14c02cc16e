# compiled
"""Make accesses that often miss, on flat costs, and charge for them together."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import MEMORY, TLB, WALK
from emu.base.intmap import ABSENT, GOLDEN, IntMap
from emu.vm.access import ALL_RIGHTS, FETCH, SIZE_SHIFT, SPREAD, TALLIED, TALLY, Batch
from emu.vm.backlog import Backlog
from emu.vm.hardware.tlb import HELD, SLOT_SHIFT, Tlb
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.shortcuts.swap_in import SwapIn
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.page_table import PageTable
from emu.vm.tables.ptes import (
    FRAME_SHIFT,
    LARGE,
    LEVEL_SHIFT,
    NO_PTE,
    VALID,
    WATCHED,
)

_PTE_SHIFT: Final = 24  # a request is  | page-table entry | TLB set (21) | kind (3) |
_FIRST_STRETCH: Final = 16
_STRETCH: Final = 256


@final
class MissRun:
    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        tlb, second = translator.tlb, translator.second_tlb
        self.translator: Final = translator
        self.tlb: Final = tlb
        self.second: Final = second
        self.replacement: Final = translator.replacement
        self.residents: Final = translator.replacement.residents
        self.swap_in: Final = SwapIn(translator, faults)
        self.is_deep = second is not None or translator.walker.cache is not None
        is_usual = tlb.policy.takes_oldest and tlb.n_sets & (tlb.n_sets - 1) == 0
        self.odd_entries: i64 = LARGE if is_usual else -1  # the TLB fills those with these bits
        self.apart: i64 = 0 if translator.fetch_tlb is tlb else FETCH  # has a TLB of its own
        self.few_pages: i64 = 4096  # which stay in the host's caches, with no reading ahead
        self.requests: Final = vec[i64]([0] * _STRETCH)
        self.tally: i64 = 0  # of their attributes
        self.checksum: i64 = 0  # a result, so that the compiler keeps what is read ahead

    def run(self, backlog: Backlog, space: AddressSpace, patience: i64) -> bool:
        """Go on until `patience` accesses have hardly missed. False if it stops before that."""
        batch, replacement, table = backlog.batch, self.replacement, space.table
        if not _is_quiet(self.tlb):
            return False
        self.swap_in.review()
        stretch: i64 = _FIRST_STRETCH
        calm: i64 = 0
        while calm < patience:
            n_to_tick = replacement.next_tick - replacement.residents.n_accesses - 1
            start, limit = (
                batch.position,
                min(batch.count - batch.position, min(stretch, n_to_tick)),
            )
            is_large = table.ptes.count > self.few_pages
            if is_large:
                self._read_keys_ahead(batch, table.ptes, limit)
            n = self._resolve(batch, table.ptes, limit)
            if is_large:
                self._read_ahead(n)
                self.swap_in.read_ahead()
            n_misses = self._make(backlog, table, n)
            if batch.position < start + stretch:
                return False
            if n_misses > 1:
                calm, stretch = 0, min(2 * stretch, _STRETCH)
            else:
                calm += stretch
        return True

    def _resolve(self, batch: Batch, table: IntMap, limit: i64) -> i64:
        """Make requests of the next accesses that stay in one page, which has an entry."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        cells = table.cells
        requests = self.requests
        shift, set_mask = u64(self.translator.page_shift & 63), self.tlb.n_sets - 1
        start, hash_shift, hash_mask = batch.position, table.shift & 63, table.mask
        n: i64 = 0
        tally: i64 = 0
        while n < limit:
            address, attributes = addresses[start + n], all_attributes[start + n]
            page = i64(address >> shift)
            cell = (page * GOLDEN) >> hash_shift & hash_mask
            while cells[cell] != page and cells[cell] != ABSENT:
                cell = (cell + 2) & hash_mask
            pte = cells[cell + 1]
            if pte < 0 or i64((address + u64(attributes >> SIZE_SHIFT) - 1) >> shift) != page:
                break
            requests[n] = pte << _PTE_SHIFT | (page & set_mask) << 3 | attributes & ALL_RIGHTS
            tally += (attributes & TALLIED) * SPREAD & TALLY
            n += 1
        self.tally = tally
        return n

    def _read_keys_ahead(self, batch: Batch, table: IntMap, n: i64) -> None:
        """Read what `_resolve` will need. With no branch on it, the host overlaps the waits."""
        addresses = batch.addresses
        cells = table.cells
        shift, hash_shift = u64(self.translator.page_shift & 63), table.shift & 63
        hash_mask = table.mask
        checksum: i64 = 0
        for i in range(batch.position, batch.position + n):
            checksum ^= cells[(i64(addresses[i] >> shift) * GOLDEN) >> hash_shift & hash_mask]
        self.checksum = checksum

    def _read_ahead(self, n: i64) -> None:
        """Likewise for `_make`."""
        requests = self.requests
        words = self.tlb.ptes.words
        cached = self.tlb.cached
        pages = self.tlb.ptes.pages.words
        checksum: i64 = 0
        for i in range(n):
            pte = requests[i] >> _PTE_SHIFT
            word = words[pte]
            checksum ^= cached[pte] ^ pages[2 * (word >> FRAME_SHIFT) * i64(word & VALID == 0)]
        self.checksum = checksum

    def _make(self, backlog: Backlog, table: PageTable, n: i64) -> i64:
        """Make up to `n` requests, and return how many missed."""
        translator, tlb, clock = self.translator, self.tlb, self.translator.clock
        requests = self.requests
        words = tlb.ptes.words
        cached = tlb.cached
        holders = tlb.holders
        hands = tlb.order.hands
        after = tlb.order.after
        bits = self.residents.frames.bits
        hit_cycles = tlb.hit_cycles + translator.port.access_cycles
        miss_cycles = table.levels * translator.walker.read_cycles
        now, horizon, first_access = clock.now, clock.horizon, self.residents.n_accesses
        apart, is_deep, odd = self.apart, self.is_deep, self.odd_entries
        i: i64 = 0
        n_misses: i64 = 0
        numbered: i64 = 0  # of the events of these accesses and misses
        n_unwalked: i64 = 0  # misses whose walks were not of the usual kind
        while i < n and now < horizon:
            request = requests[i]
            pte = request >> _PTE_SHIFT
            word = words[pte]
            if request & apart:
                if translator.fetch_tlb.cached[pte] & FETCH == 0:
                    break
                translator.fetch_tlb.renew(pte)
                now += translator.fetch_tlb.hit_cycles - tlb.hit_cycles
            elif cached[pte] & request & ALL_RIGHTS:
                tlb.renew(pte)
            else:
                if word & request & ALL_RIGHTS == 0:
                    if not self.swap_in.is_plain(word, request):
                        break
                    self.residents.n_accesses, clock.now = first_access + i, now + tlb.hit_cycles
                    translator.log.seq += i + n_misses - numbered
                    numbered = i + n_misses
                    word = self.swap_in.serve(backlog, pte, request)
                    now = clock.now
                    if word == 0:
                        break
                    now -= tlb.hit_cycles
                    numbered += 1
                    n_unwalked += 1
                elif is_deep or word & LARGE:
                    clock.now = now
                    if not self._look_further(table, pte, word):
                        break
                    now = clock.now
                    n_unwalked += 1
                else:
                    now += miss_cycles
                set_index = (request & (1 << _PTE_SHIFT) - 1) >> 3
                slot = hands[set_index]
                displaced = holders[slot]
                if displaced == NO_PTE or word & odd:
                    tlb.fill(pte, tlb.ptes.numbers[pte], 0)
                else:
                    hands[set_index] = after[slot]
                    holders[slot] = pte
                    cached[displaced] = 0
                    cached[pte] = slot << SLOT_SHIFT | HELD | word & ALL_RIGHTS
                n_misses += 1
            if word & VALID:  # or else its fault has told the policy
                bits[word >> FRAME_SHIFT] |= REFERENCED | request & DIRTY
                if word & WATCHED:
                    self.residents.n_accesses = first_access + i
                    self.replacement.policy.touch(word >> FRAME_SHIFT)
            now += hit_cycles
            i += 1
        clock.now, self.residents.n_accesses = now, first_access + i
        translator.log.seq += i + n_misses - numbered
        self._settle(backlog.batch, n, i, n_misses, (n_misses - n_unwalked) * table.levels)
        return n_misses

    def _settle(self, batch: Batch, n_requests: i64, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Count the first `n` of the requests, which have been made."""
        translator = self.translator
        for i in range(batch.position + n, batch.position + n_requests):
            self.tally -= (batch.attributes[i] & TALLIED) * SPREAD & TALLY
        batch.position += n
        n_apart = translator.count(n, self.tally) * i64(self.apart != 0)
        self._charge(self.tlb, n - n_apart, n_misses, n_reads)
        self._charge(translator.fetch_tlb, n_apart, 0, 0)
        self.swap_in.charge()

    def _look_further(self, table: PageTable, pte: i64, word: i64) -> bool:
        """Take a miss through the second TLB and the walk cache, unless that must be logged."""
        second, page = self.second, self.tlb.ptes.numbers[pte]
        if second is not None:
            if not (second.holds(pte) or _is_quiet(second)):
                return False
            self.translator.clock.spend(TLB, second.hit_cycles)
            if second.look_up(pte):
                return True
            self.translator.log.seq += 1
            second.fill(pte, page, 0)
        self.translator.walker.walk(table, page, (word >> LEVEL_SHIFT & 7) + 1)
        return True

    def _charge(self, tlb: Tlb, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Count `n` lookups, whose cycles the clock has been moved on by."""
        counters, walker = self.translator.clock.counters, self.translator.walker
        counters[tlb.lookups] += n
        counters[tlb.hits] += n - n_misses
        counters[tlb.misses] += n_misses
        counters[walker.reads] += n_reads
        counters[TLB] += n * tlb.hit_cycles
        counters[WALK] += n_reads * walker.read_cycles
        counters[MEMORY] += n * self.translator.port.access_cycles


def _is_quiet(tlb: Tlb) -> bool:
    return not tlb.missed.wanted and tlb.prefetcher is None
