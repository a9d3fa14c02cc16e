# compiled
"""Make accesses that often miss, on flat costs, and charge for them together."""

from typing import Final, final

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
    LEVEL_SHIFT,
    NO_PTE,
    ORDER_SHIFT,
    VALID,
    WATCHED,
)

_STRETCH: Final = 256
_FEW_PAGES: Final = 4096  # which stay in the host's caches, with no reading ahead


@final
class MissRun:
    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        tlb, second = translator.tlb, translator.second_tlb
        self.translator: Final = translator
        self.tlb: Final = tlb
        self.second: Final = second
        self.replacement: Final = translator.replacement
        self.swap_in: Final = SwapIn(translator, faults)
        self.is_deep = second is not None or translator.walker.cache is not None
        self.fills_itself = tlb.policy.takes_oldest and tlb.n_sets & (tlb.n_sets - 1) == 0
        self.apart: i64 = 0 if translator.fetch_tlb is tlb else FETCH  # has a TLB of its own
        self.streak: i64 = 0  # of hits
        self.checksum: i64 = 0  # a result, so that the compiler keeps what is read ahead

    def run(self, backlog: Backlog, space: AddressSpace, patience: i64) -> bool:
        """Go on until `patience` accesses in a row have hit. False if it stops before that."""
        batch, replacement = backlog.batch, self.replacement
        if not _is_quiet(self.tlb) or (self.second is not None and not _is_quiet(self.second)):
            return False
        self.swap_in.review()
        self.streak = 0
        stretch = patience
        while self.streak < patience:
            n_to_tick = replacement.next_tick - replacement.residents.n_accesses - 1
            end = min(batch.count, batch.position + min(stretch, n_to_tick))
            if stretch == _STRETCH and space.table.ptes.count > _FEW_PAGES:
                self._read_ahead(batch, space.table.ptes, end)
            start = batch.position
            self._run_to(backlog, space.table, end)
            if batch.position < start + stretch:
                return False
            stretch = min(2 * stretch, _STRETCH)
        return True

    def _run_to(self, backlog: Backlog, table: PageTable, end: i64) -> None:
        translator, batch, tlb = self.translator, backlog.batch, self.tlb
        clock, residents = translator.clock, self.replacement.residents
        addresses = batch.addresses
        all_attributes = batch.attributes
        cells = table.ptes.cells
        words = tlb.ptes.words
        cached = tlb.cached
        holders = tlb.holders
        hands = tlb.order.hands
        after = tlb.order.after
        bits = residents.frames.bits
        shift, set_mask = u64(translator.page_shift & 63), tlb.n_sets - 1
        hash_shift, hash_mask = table.ptes.shift & 63, table.ptes.mask
        hit_cycles, read_cycles = (
            tlb.hit_cycles + translator.port.access_cycles,
            translator.walker.read_cycles,
        )
        now, horizon, apart = clock.now, clock.horizon, self.apart
        is_deep, fills_itself = self.is_deep, self.fills_itself
        i = start = batch.position
        first_access, last_miss = residents.n_accesses - i, i - self.streak
        n_misses: i64 = 0
        n_reads: i64 = 0
        tally: i64 = 0
        while i < end and now < horizon:
            address, attributes = addresses[i], all_attributes[i]
            page = i64(address >> shift)
            cell = (page * GOLDEN) >> hash_shift & hash_mask
            while cells[cell] != page and cells[cell] != ABSENT:
                cell = (cell + 2) & hash_mask
            pte = cells[cell + 1]
            if pte < 0 or i64((address + u64(attributes >> SIZE_SHIFT) - 1) >> shift) != page:
                break
            word = words[pte]
            if attributes & apart:
                if translator.fetch_tlb.cached[pte] & FETCH == 0:
                    break
                translator.fetch_tlb.renew(pte)
                now += translator.fetch_tlb.hit_cycles - tlb.hit_cycles
            elif cached[pte] & attributes & ALL_RIGHTS:
                tlb.renew(pte)
            else:
                if word & attributes & ALL_RIGHTS == 0:
                    if not self.swap_in.is_plain(word, attributes):
                        break
                    residents.n_accesses = first_access + i
                    clock.now = now + tlb.hit_cycles
                    word = self.swap_in.serve(backlog, pte, page, attributes)
                    if word == 0:
                        now = clock.now
                        break
                    now = clock.now - tlb.hit_cycles
                elif is_deep:
                    clock.now = now
                    self._look_further(table, pte, page, word)
                    now = clock.now
                else:
                    depth = (word >> LEVEL_SHIFT & 7) + 1
                    n_reads += depth
                    now += depth * read_cycles
                set_index = page >> (word >> ORDER_SHIFT & 63) & set_mask
                slot = hands[set_index]
                displaced = holders[slot]
                if fills_itself and displaced != NO_PTE:
                    hands[set_index] = after[slot]
                    holders[slot] = pte
                    cached[displaced] = 0
                    cached[pte] = slot << SLOT_SHIFT | HELD | word & ALL_RIGHTS
                else:
                    tlb.fill(pte, page, 0)
                n_misses += 1
                last_miss = i + 1
            if word & VALID:  # or else its fault has told the policy
                bits[word >> FRAME_SHIFT] |= REFERENCED | attributes & DIRTY
                if word & WATCHED:
                    residents.n_accesses = first_access + i
                    self.replacement.policy.touch(word >> FRAME_SHIFT)
            now += hit_cycles
            tally += (attributes & TALLIED) * SPREAD & TALLY
            i += 1
        batch.position, clock.now, self.streak = i, now, i - last_miss
        residents.n_accesses = first_access + i
        translator.log.seq += i - start + n_misses
        n_apart = translator.count(i - start, tally) * i64(apart != 0)
        self._charge(tlb, i - start - n_apart, n_misses, n_reads)
        self._charge(translator.fetch_tlb, n_apart, 0, 0)
        self.swap_in.charge()

    def _look_further(self, table: PageTable, pte: i64, page: i64, word: i64) -> None:
        """Take a miss through the second TLB and the walk cache, which charge for themselves."""
        second = self.second
        if second is not None:
            self.translator.clock.spend(TLB, second.hit_cycles)
            if second.look_up(pte):
                return
            self.translator.log.seq += 1
            second.fill(pte, page, 0)
        self.translator.walker.walk(table, page, (word >> LEVEL_SHIFT & 7) + 1)

    def _charge(self, tlb: Tlb, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Count `n` lookups, whose cycles the clock has been moved on by."""
        account, walker = self.translator.clock.account, self.translator.walker
        account[tlb.lookups] += n
        account[tlb.hits] += n - n_misses
        account[tlb.misses] += n_misses
        account[walker.reads] += n_reads
        account[TLB] += n * tlb.hit_cycles
        account[WALK] += n_reads * walker.read_cycles
        account[MEMORY] += n * self.translator.port.access_cycles

    def _read_ahead(self, batch: Batch, table: IntMap, end: i64) -> None:
        """Read what the accesses will need. With no branch on it, the host overlaps the waits."""
        addresses = batch.addresses
        cells = table.cells
        words = self.tlb.ptes.words
        cached = self.tlb.cached
        pages = self.tlb.ptes.pages.words
        shift, hash_shift, hash_mask = (
            u64(self.translator.page_shift & 63),
            table.shift & 63,
            table.mask,
        )
        checksum: i64 = 0
        for i in range(batch.position, end):
            page = i64(addresses[i] >> shift)
            cell = (page * GOLDEN) >> hash_shift & hash_mask
            cell = (cell + 2 * i64(cells[cell] != page)) & hash_mask
            pte = cells[cell + 1]
            pte &= ~(pte >> 63)  # NO_PTE for ABSENT
            word = words[pte]
            checksum ^= cached[pte] ^ pages[2 * (word >> FRAME_SHIFT) * i64(word & VALID == 0)]
        self.checksum = checksum


def _is_quiet(tlb: Tlb) -> bool:
    return not tlb.missed.wanted and tlb.prefetcher is None
