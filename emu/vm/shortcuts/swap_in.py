# compiled
"""Serve the commonest fault of a replay: a page comes back from swap, in place of another."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import FAULT, IO_WAIT, TLB, WALK
from emu.vm.access import ALL_RIGHTS
from emu.vm.backlog import Backlog
from emu.vm.hardware.tlb import HELD
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.physical.pages import (
    EVICTED,
    FLAGS,
    HIDDEN,
    ON_DISK,
    PLACE_SHIFT,
    RESIDENT,
    SHARED,
    WRITTEN,
)
from emu.vm.policies._queue import QueuePolicy
from emu.vm.tables.ptes import (
    COPY_ON_WRITE,
    FRAME_SHIFT,
    LASTING,
    LEVEL_SHIFT,
    PROTECTION_SHIFT,
    UNUSED,
    VALID,
)


@final
class SwapIn:
    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        pager = faults.pager
        self.translator: Final = translator
        self.clock: Final = translator.clock
        self.log: Final = translator.log
        self.tlb: Final = translator.tlb
        self.faults: Final = faults
        self.pager: Final = pager
        self.ptes: Final = pager.ptes
        self.pages: Final = pager.pages
        self.frames: Final = pager.frames
        self.swap: Final = pager.swap
        self.residents: Final = pager.residents
        self.replacement: Final = pager.replacement
        self.channels = [faults.faulted, faults.read, pager.evicted]
        self.is_possible = (
            len(pager.tlbs.all) == 1
            and translator.walker.cache is None
            and pager.replacement.can_evict
            and not pager.swap.is_limited
            and not faults.huge_pages.enabled
        )
        self.is_open = False
        self.n_latest: i64 = 0  # faults that it charged for last
        self.checksum: i64 = 0  # a result, so that the compiler keeps what is read ahead
        # What `charge` has yet to count.
        self.n_faults: i64 = 0
        self.n_evictions: i64 = 0
        self.n_reads: i64 = 0
        self.waited: i64 = 0

    def review(self) -> None:
        """Call this whenever something else has run."""
        self.is_open = self.is_possible and not self.translator.contended
        self.is_open = self.is_open and not self.pager.has_room(1) and self.residents.count > 0
        for channel in self.channels:
            self.is_open = self.is_open and not channel.wanted

    def read_ahead(self) -> None:
        """Read what as many victims will need as there have just been, if they wait in a queue."""
        policy = self.replacement.policy
        if not self.is_open or not isinstance(policy, QueuePolicy):
            return
        after = policy.queue.after
        in_frames = self.frames.pages
        pages = self.pages.words
        words = self.ptes.words
        cached = self.tlb.cached
        frame = policy.queue.hands[0]
        checksum: i64 = 0
        for _ in range(self.n_latest):
            pte = pages[2 * in_frames[frame] + 1]
            checksum ^= words[pte] ^ cached[pte]
            frame = after[frame]
        self.checksum = checksum

    def is_plain(self, word: i64, kind: i64) -> bool:
        """Whether `serve` can take an access that its entry's word does not allow."""
        return (
            self.is_open
            and word & (VALID | COPY_ON_WRITE | UNUSED) == 0
            and word >> PROTECTION_SHIFT & kind & ALL_RIGHTS != 0
            and self.pages.words[2 * (word >> FRAME_SHIFT)] & (RESIDENT | ON_DISK) == ON_DISK
        )

    def serve(self, backlog: Backlog, pte: i64, kind: i64) -> i64:
        """Walk, fault and wait. Returns the entry's new word, less VALID; or 0 if the access has
        been left waiting, as the translator would leave it."""
        clock, pages, frames, swap = self.clock, self.pages, self.frames, self.swap
        word, faults, walker = self.ptes.words[pte], self.faults, self.translator.walker
        page, depth = word >> FRAME_SHIFT, (word >> LEVEL_SHIFT & 7) + 1
        clock.now += depth * walker.read_cycles + faults.fault_cycles
        self.log.seq += 2  # the miss and the fault
        self.pager.cause = self.log.seq
        frame = self.replacement.policy.victim()
        state = pages.words[2 * page] & FLAGS
        swap.n_held -= i64(state & WRITTEN != 0)
        self._evict(frame)
        pages.words[2 * page] = frame << PLACE_SHIFT | state | RESIDENT
        frames.pages[frame] = page
        frames.bits[frame] = REFERENCED | kind & DIRTY
        self.replacement.policy.replace(frame)
        ready_at = max(clock.now, swap.busy_until) + swap.read_cycles
        swap.busy_until = frames.ready_at[frame] = ready_at
        self.log.seq += 1  # the read
        self.n_faults += 1
        self.n_reads += depth
        if ready_at >= clock.horizon or pages.words[2 * page] & HIDDEN:
            self._leave_waiting(backlog, self.ptes.numbers[pte], ready_at)
            return 0
        self.waited += ready_at - clock.now
        clock.now = ready_at
        word = frame << FRAME_SHIFT | word & LASTING | word >> PROTECTION_SHIFT & ALL_RIGHTS
        self.ptes.words[pte] = word | VALID | self.replacement.watched
        return word

    def charge(self) -> None:
        """Count the faults served, whose cycles the clock has been moved on by."""
        counters, faults, walker = self.clock.counters, self.faults, self.translator.walker
        counters[faults.faults] += self.n_faults
        counters[faults.page_ins] += self.n_faults
        counters[self.pager.evictions] += self.n_evictions
        counters[walker.reads] += self.n_reads
        counters[FAULT] += self.n_faults * faults.fault_cycles
        counters[WALK] += self.n_reads * walker.read_cycles
        counters[IO_WAIT] += self.waited
        self.n_latest = self.n_faults
        self.n_faults = self.n_evictions = self.n_reads = self.waited = 0

    def _evict(self, frame: i64) -> None:
        pages = self.pages
        page = self.frames.pages[frame]
        state, pte = pages.words[2 * page] & FLAGS, pages.words[2 * page + 1]
        if state & SHARED or self.frames.bits[frame] & DIRTY or pte == 0:
            self.pager.evict(frame, 0)
            return
        self.n_evictions += 1
        self.log.seq += 1
        pages.words[2 * page] = state & ~(RESIDENT | HIDDEN) | ON_DISK | EVICTED
        self.ptes.words[pte] = page << FRAME_SHIFT | self.ptes.words[pte] & LASTING
        if self.tlb.cached[pte] & HELD:
            self.tlb.drop(pte, 0)
        if state & WRITTEN:
            self.swap.hold()

    def _leave_waiting(self, backlog: Backlog, number: i64, ready_at: i64) -> None:
        counters, tlb = self.clock.counters, self.tlb
        counters[tlb.lookups] += 1
        counters[tlb.misses] += 1
        counters[TLB] += tlb.hit_cycles
        backlog.stalled_until = ready_at
        backlog.progress.page = number
        backlog.progress.waiting = True
