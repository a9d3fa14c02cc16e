# compiled
"""Serve the commonest fault of a replay: a page comes back from swap, in place of another."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import FAULT, IO_WAIT
from emu.vm.access import ALL_RIGHTS
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.physical.pages import ON_DISK, RESIDENT, SHARED, WRITTEN
from emu.vm.tables.ptes import COPY_ON_WRITE, FRAME_SHIFT, NO_PTE, PROTECTION_SHIFT, UNUSED, VALID


@final
class SwapIn:
    """It needs a thread that has the core and the disk to itself. Then the disk is idle at each
    fault, whose cost is the same however far the clock lags."""

    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        pager = faults.pager
        self.translator: Final = translator
        self.clock: Final = translator.clock
        self.tlb: Final = translator.tlb
        self.faults: Final = faults
        self.pager: Final = pager
        self.ptes: Final = pager.ptes
        self.pages: Final = pager.pages
        self.frames: Final = pager.frames
        self.swap: Final = pager.swap
        self.replacement: Final = pager.replacement
        self.channels = [faults.faulted, faults.read, pager.evicted, pager.written]
        is_simple = len(pager.tlbs.all) == 1 and translator.port.is_flat
        self.is_possible = is_simple and not (pager.swap.is_limited or faults.huge_pages.enabled)
        self.is_open = False
        self.spare_cycles: i64 = 0  # after one more fault of the longest kind
        self.n_faults: i64 = 0  # these two are what `charge` has yet to count
        self.n_evictions: i64 = 0

    def review(self, deadline: i64) -> None:
        """Call this whenever something else has run. Faults must end before `deadline`."""
        pager, swap = self.pager, self.swap
        self.is_open = self.is_possible and not self.translator.contended
        self.is_open = self.is_open and not pager.has_room(1) and pager.residents.count > 0
        self.is_open = self.is_open and swap.busy_until <= self.clock.now
        self.is_open = self.is_open and not self.replacement.policy.acts
        for channel in self.channels:
            self.is_open = self.is_open and not channel.wanted
        longest = self.faults.fault_cycles + swap.write_cycles + swap.read_cycles
        self.spare_cycles = (deadline - self.clock.now - longest) * i64(self.is_open)

    def can_serve(self, word: i64, kind: i64) -> bool:  # inline, unchecked
        """Whether `serve` can take an access that its entry's word does not allow."""
        return (
            self.spare_cycles > 0
            and word & (VALID | COPY_ON_WRITE | UNUSED) == 0
            and word >> PROTECTION_SHIFT & kind & ALL_RIGHTS != 0
            and self.pages.flags(word >> FRAME_SHIFT) & (RESIDENT | ON_DISK) == ON_DISK
        )

    def is_held(self, frame: i64) -> bool:  # inline, unchecked
        """Whether the TLB may hold an entry for a frame."""
        page = self.frames.pages[frame]
        return self.pages.flags(page) & SHARED != 0 or self.tlb.holds(self.pages.first_pte(page))

    def serve(self, pte: i64, word: i64, frame: i64, kind: i64) -> None:  # inline
        """Give an invalid entry's page the victim's frame."""
        page = word >> FRAME_SHIFT
        self.pager.leave_swap(self.pages.flags(page))
        self._evict(frame)
        self.pager.put(page, frame, REFERENCED | kind & DIRTY)
        self.replacement.policy.replace(frame)
        self.ptes.validate(pte, frame, self.replacement.watched)
        self.spare_cycles -= self.faults.fault_cycles + self.swap.read_cycles
        self.n_faults += 1

    def charge(self) -> None:
        """Count the faults served, and move the clock on by them."""
        clock, faults, n = self.clock, self.faults, self.n_faults
        if n > 0:
            clock.counters[faults.faults] += n
            clock.counters[faults.page_ins] += n
            clock.counters[self.pager.evictions] += self.n_evictions
            clock.spend(FAULT, n * faults.fault_cycles)
            clock.spend(IO_WAIT, n * self.swap.read_cycles)
            self.pager.log.seq += 2 * n + self.n_evictions  # a fault and a read, for each
            self.n_faults = self.n_evictions = 0

    def _evict(self, frame: i64) -> None:  # inline, unchecked
        page = self.frames.pages[frame]
        pte = self.pages.first_pte(page)
        if self.is_held(frame) or self.frames.bits[frame] & DIRTY or pte == NO_PTE:
            self._evict_slowly(frame)
            return
        self.n_evictions += 1
        self.ptes.invalidate(pte, page)
        if self.pages.unload(page, 0) & WRITTEN:
            self.swap.hold()

    def _evict_slowly(self, frame: i64) -> None:
        self.pager.evict(frame, 0)
        wait = max(self.swap.busy_until - self.clock.now, 0)
        self.clock.spend(IO_WAIT, wait)
        self.spare_cycles -= wait
