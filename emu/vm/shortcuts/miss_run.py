# compiled
"""Make accesses that often miss, on a timeless port, and charge for them together."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import TLB, WALK
from emu.base.intmap import IntMap
from emu.vm.access import ALL_RIGHTS, FETCH, SIZE_SHIFT, Batch
from emu.vm.backlog import Backlog
from emu.vm.hardware.tlb import Tlb
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.shortcuts.cache_run import CacheRun
from emu.vm.shortcuts.swap_in import SwapIn
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.page_table import PageTable
from emu.vm.tables.ptes import FRAME_SHIFT, LARGE, NO_PTE, WATCHED

_FIRST_STRETCH: Final = 16
_STRETCH: Final = 512
_PAGE_MASK: Final = (1 << 62) - 1  # shows the compiler that a page number is an i64
_FRAME_MASK: Final = 0xFFF


@final
class MissRun:
    """A *stretch* of accesses goes through one part of the MMU at a time: the page table, the
    pages' frames, each TLB, the walker, and any caches. That gives the same result as one access at
    a time, as long as the TLBs catch up before anything takes out an entry that they may hold."""

    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        port = translator.port
        self.translator: Final = translator
        self.clock: Final = translator.clock
        self.tlb: Final = translator.tlb
        self.second: Final = translator.second_tlb
        self.replacement: Final = translator.replacement
        self.residents: Final = translator.replacement.residents
        self.swap_in: Final = SwapIn(translator, faults)
        self.apart: i64 = FETCH * i64(translator.fetch_tlb is not self.tlb)  # has its own TLB
        self.entries_last = not faults.huge_pages.enabled  # or else a fault may replace some
        self.pages: Final = vec[i64]([0] * _STRETCH)  # these two are by access
        self.ptes: Final = vec[i64]([0] * _STRETCH)
        self.n_misses: i64 = 0  # in this stretch
        self.turn: i64 = 0  # how often the TLBs have caught up
        self.used_in: Final = vec[i64]([-1] * (_FRAME_MASK + 1))  # the turn, by a frame's low bits
        self.cache_run: Final = (  # each access has a cell of its own
            None if port.is_flat else CacheRun(translator, vec[i64](range(_STRETCH)))
        )
        self.largest: i64 = min(port.data_line, port.fetch_line)  # bytes in an access that it takes
        self.port_cycles: i64 = port.access_cycles  # the most for such an access
        if not port.is_flat:
            self.port_cycles = 2 * port.longest + port.pipeline.longest_issue()

    def run(self, backlog: Backlog, space: AddressSpace, patience: i64) -> bool:
        """Go on until `patience` accesses have hardly missed. False if it stops before that."""
        batch = backlog.batch
        if not (self.tlb.is_quiet() and (self.second is None or self.second.is_quiet())):
            return False
        if self.replacement.watched and self.replacement.policy.acts:
            return False
        stretch: i64 = _FIRST_STRETCH
        calm: i64 = 0
        while calm < patience:
            n_to_tick = self.replacement.next_tick - self.residents.n_accesses - 1
            n = min(batch.count - batch.position, min(stretch, n_to_tick))
            self._resolve(batch, space.table.ptes, n)
            if not self._make_stretch(backlog, space, n) or n < stretch:
                return False
            if self.n_misses > 1:
                calm, stretch = 0, min(2 * stretch, _STRETCH)
            else:
                calm += stretch
        return True

    def _resolve(self, batch: Batch, table: IntMap, n: i64) -> None:  # unchecked
        """An access gets NO_PTE if its page has no entry, or it is large or leaves its page."""
        addresses = batch.addresses
        attributes = batch.attributes
        pages = self.pages
        ptes = self.ptes
        shift, start = u64(self.translator.page_shift & 63), batch.position
        largest = self.largest
        for i in range(n):
            address = addresses[start + i]
            pages[i] = page = i64(address >> shift & _PAGE_MASK)
            ptes[i] = table.get(page)
            size = attributes[start + i] >> SIZE_SHIFT
            if ptes[i] | largest - size < 0 or (address ^ address + u64(size) - 1) >> shift:
                ptes[i] = NO_PTE

    def _make_stretch(self, backlog: Backlog, space: AddressSpace, n: i64) -> bool:
        """The translator makes any access that is not plain. False if the run must stop."""
        clock, table, translator = self.clock, space.table, self.translator
        longest = max(self.tlb.hit_cycles, translator.fetch_tlb.hit_cycles) + 1
        longest += self.port_cycles + table.levels * translator.walker.read_cycles
        if self.second is not None:
            longest += self.second.hit_cycles
        has_caches = self.cache_run is not None
        i = self.n_misses = i64(0)
        while i < n:
            end = min(n, i + max(clock.horizon - clock.now, 0) // longest)
            if end == i:
                return False
            self.swap_in.review(clock.horizon - (end - i) * longest)
            if self.swap_in.is_open or self.replacement.watched or self.apart or has_caches:
                i = self._use_any(backlog.batch, table, i, end)
            else:
                i = self._use_resident(backlog.batch, table, i, end)
            if i < n:
                if clock.now >= clock.horizon:
                    return False
                translator.access(backlog, space)
                if backlog.progress.waiting or not self.entries_last:
                    return False
                self.n_misses += 1
                i += 1
        return True

    def _use_any(self, batch: Batch, table: PageTable, first: i64, end: i64) -> i64:
        return self._use(batch, table, first, end, False)

    def _use_resident(self, batch: Batch, table: PageTable, first: i64, end: i64) -> i64:
        return self._use(batch, table, first, end, True)

    def _use(  # inline, unchecked
        self, batch: Batch, table: PageTable, first: i64, end: i64, only_bits: bool
    ) -> i64:
        """Use the frames of the accesses from `first`, and return the one that it stopped at.

        Speed: `only_bits` is a constant. It says that nothing is needed but to set their bits.
        """
        all_attributes = batch.attributes
        ptes = self.ptes
        words = self.tlb.ptes.words
        bits = self.residents.frames.bits
        start, before = batch.position - first, self.residents.n_accesses - first
        i = behind = first  # the TLBs have yet to see those from `behind`
        flags: i64 = 0  # of any of the entries
        while i < end:
            attributes, word = all_attributes[start + i], words[ptes[i]]
            frame = word >> FRAME_SHIFT
            if word & attributes & ALL_RIGHTS:
                if not only_bits and not self._tell(i, word, attributes, before + i):
                    break
                bits[frame] |= REFERENCED | attributes & DIRTY
                if not only_bits and self.cache_run is not None:
                    self.cache_run.translate(i - first, self.pages[i], attributes, word)
            elif not only_bits and self.swap_in.can_serve(word, attributes):
                self.residents.n_accesses = before + i
                frame = self.replacement.policy.victim()
                if self.used_in[frame & _FRAME_MASK] == self.turn or self.swap_in.is_held(frame):
                    self._catch_up(table, behind, i, flags)
                    behind = i
                self.swap_in.serve(ptes[i], word, frame, attributes)
            else:
                break
            if not only_bits:
                self.used_in[frame & _FRAME_MASK] = self.turn
            flags |= word
            i += 1
        self._catch_up(table, behind, i, flags)
        self._settle(batch, i - first, before + i)
        return i

    def _tell(self, i: i64, word: i64, attributes: i64, n_accesses: i64) -> bool:  # inline
        """Tell the fetch TLB and the policy of an access. False if it needs more than that."""
        if attributes & self.apart:
            if not self.translator.fetch_tlb.holds(self.ptes[i]):
                return False
            self.translator.fetch_tlb.renew(self.ptes[i])
            self.ptes[i] = NO_PTE
        if word & WATCHED:
            self.residents.n_accesses = n_accesses
            self.replacement.policy.touch(word >> FRAME_SHIFT)
        return True

    def _catch_up(self, table: PageTable, first: i64, end: i64, flags: i64) -> None:
        """Take some accesses through the TLBs, and their misses through the walker."""
        clock, walker, ptes = self.clock, self.translator.walker, self.tlb.ptes
        self.turn += 1
        end = self._look_up(self.tlb, first, end, flags)
        self.n_misses += end - first
        if self.second is not None:
            clock.spend(TLB, (end - first) * self.second.hit_cycles)
            clock.counters[self.second.lookups] += end - first
            clock.counters[self.second.hits] += end - first
            end = self._look_up(self.second, first, end, flags)
        if walker.cache is None and flags & LARGE == 0:
            clock.counters[walker.reads] += (end - first) * table.levels
            clock.spend(WALK, (end - first) * table.levels * walker.read_cycles)
        else:
            for i in range(first, end):
                walker.walk(table, self.pages[i], ptes.level(self.ptes[i]) + 1)
            self.translator.port.drain()

    def _look_up(self, tlb: Tlb, first: i64, end: i64, flags: i64) -> i64:
        """Leave only those that miss. Whoever counts the lookups counts each as a hit."""
        end = tlb.translate_all(self.ptes, self.pages, first, end, flags & LARGE != 0)
        self.clock.counters[tlb.misses] += end - first
        self.clock.counters[tlb.hits] -= end - first
        self.translator.log.seq += end - first
        return end

    def _settle(self, batch: Batch, n: i64, n_accesses: i64) -> None:
        """Count the next `n` accesses, which have been made."""
        self.residents.n_accesses = n_accesses
        if self.cache_run is None:
            self.translator.log.seq += n
        else:
            self.cache_run.run(batch, n, True)
        self.translator.count_hits(batch, n)
        self.swap_in.charge()
