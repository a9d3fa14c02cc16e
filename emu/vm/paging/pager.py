# compiled
"""Give pages frames and take them away, as the replacement policy says."""

from collections.abc import Callable
from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import counter
from emu.base.codes import NO_MEMORY
from emu.base.errors import Panic
from emu.base.events import EventLog, Record
from emu.base.units import counted
from emu.config.schema import Config
from emu.vm.hardware.tlb_system import TlbSystem
from emu.vm.paging.swap import Swap
from emu.vm.physical.frames import DIRTY, Frames
from emu.vm.physical.pages import FILE, HIDDEN, LARGE, NO_FRAME, PAGEABLE, WRITTEN, Pages
from emu.vm.policy import Residents
from emu.vm.replacement import Replacement
from emu.vm.tables.ptes import NO_PTE, Ptes


@final
class Pager:
    def __init__(self, config: Config, tlbs: TlbSystem, replacement: Replacement) -> None:
        log = tlbs.log
        self.tlbs: Final = tlbs
        self.log: Final[EventLog] = log
        self.ptes: Final[Ptes] = tlbs.ptes
        self.pages: Final[Pages] = tlbs.ptes.pages
        self.frames: Final[Frames] = tlbs.ptes.frames
        self.replacement: Final = replacement
        self.residents: Final[Residents] = replacement.residents
        self.swap: Final = Swap(config)
        self.page_shift = config.mmu.page_shift
        self.split: Callable[[int, int], object] = max  # a huge page, for a cause; see HugePages
        self.cause: i64 = 0  # the latest fault, to which the policy's own doings are put down
        self.hand: i64 = 0  # of the search for a page to evict with no policy
        self.evictions: i64 = counter("paging.evictions")
        self.writebacks: i64 = counter("paging.writebacks")
        self.hid: Final = log.channel("page.hide")
        self.evicted: Final = log.channel("page.evict")
        self.written: Final = log.channel("page.writeback")
        replacement.residents.hide = self.hide
        replacement.residents.clean = lambda frame: self.write_back(frame, self.cause)

    def has_room(self, n: i64) -> bool:  # inline
        """Whether so many more pages can be resident with no eviction."""
        return self.residents.count + n <= self.residents.capacity and self.frames.n_free >= n

    def load(self, page: i64, bits: i64) -> i64:
        """Find a small page a frame, whose `ready_at` says when it is free. Panics if none is."""
        if self.has_room(1):
            self.frames.reserve(1)
            return self.admit(page, self.frames.take(), bits)
        flags = self.pages.flags(page)
        frame = self._victim(flags & WRITTEN != 0)
        if frame == NO_FRAME:
            raise self._out_of_memory()
        self.leave_swap(flags)
        self.evict(frame, self.cause)
        self.put(page, frame, bits)
        self.replacement.policy.replace(frame)
        return frame

    def admit(self, page: i64, frame: i64, bits: i64) -> i64:
        """Put a pageable page in a frame that has been reserved and taken for it."""
        self.leave_swap(self.pages.flags(page))
        self.put(page, frame, bits)
        self.residents.count += 1 << self.pages.order(page)
        self.replacement.policy.insert(frame)
        return frame

    def free(self, page: i64) -> None:
        """Free a page that has no entries, and its frame or its room in swap."""
        frame, flags = self.pages.frame(page), self.pages.flags(page)
        if frame == NO_FRAME:
            self.leave_swap(flags)
        elif flags & PAGEABLE:
            self._release(frame, 1 << self.pages.order(page))
        else:
            self.frames.vacate(frame)
        self.pages.free(page)

    def reclaim(self) -> bool:
        """Free a frame for a use other than a fault. False if no page can be evicted."""
        frame = self._victim(False)
        if frame != NO_FRAME:
            self.evict(frame, 0)
            self._release(frame, 1)
        return frame != NO_FRAME

    def hide(self, frame: int) -> None:
        page = self.frames.pages[frame]
        self.pages.set(page, HIDDEN)
        if self.hid.note():
            self.hid.write(self._about(frame), self.cause)
        self.tlbs.invalidate_page(page, self.log.seq)

    def write_back(self, frame: i64, cause: i64) -> i64:
        """Queue a dirty page's write, and return when it ends."""
        page, clock = self.frames.pages[frame], self.log.clock
        clock.counters[self.writebacks] += 1
        self.frames.bits[frame] &= ~DIRTY
        if self.pages.flags(page) & FILE == 0:
            self.pages.set(page, WRITTEN)
        done = self.swap.transfer(clock.now, self.swap.write_cycles << self.pages.order(page))
        if self.written.note():
            self.written.write(self._about(frame) | {"done": done}, cause)
        return done

    def describe(self, pte: i64) -> Record:
        """The fields that name an entry's page in an event."""
        number: int = self.ptes.numbers[pte]
        address = hex(number << self.page_shift)
        fields: Record = {
            "process": self.ptes.process(pte),
            "page": hex(number),
            "address": address,
        }
        if self.ptes.order(pte) > 0:
            fields["end"] = hex(number + (1 << int(self.ptes.order(pte))) << self.page_shift)
        return fields

    def put(self, page: i64, frame: i64, bits: i64) -> None:  # inline
        self.pages.load(page, frame)
        self.frames.pages[frame] = page
        self.frames.bits[frame] = bits

    def _victim(self, swap_has_room: bool) -> i64:
        """The frame of a page that can be evicted, or NO_FRAME."""
        if not self.replacement.can_evict:
            return self._next_file_page()
        if self.residents.count == 0:
            return NO_FRAME
        frame = self.replacement.policy.victim()
        if self.swap.n_held >= self.swap.capacity and not swap_has_room:
            frame = self._needing_no_swap(frame)
        return frame

    def evict(self, frame: i64, cause: i64) -> None:
        """Take a page from its frame. Of a huge one, only the first small page goes."""
        page = self.frames.pages[frame]
        if self.pages.flags(page) & LARGE:
            self.split(page, self.cause)
        self.log.clock.counters[self.evictions] += 1
        if self.evicted.note():
            self._describe_eviction(frame, cause)
        seq = self.log.seq
        self.tlbs.invalidate_page(page, seq)
        if self.frames.bits[frame] & DIRTY:
            self.frames.ready_at[frame] = self.write_back(frame, seq)
        if self.pages.unload(page, seq) & WRITTEN:
            self.swap.hold()

    def _release(self, frame: i64, n_pages: i64) -> None:
        self.replacement.policy.remove(frame)
        self.frames.vacate(frame)
        self.frames.reserve(-n_pages)
        self.residents.count -= n_pages

    def leave_swap(self, flags: i64) -> None:  # inline
        if flags & WRITTEN:
            self.swap.n_held -= 1

    def _needing_no_swap(self, victim: i64) -> i64:
        """With swap full: the first page, from the victim on, that is a file's or never written."""
        n_listed = len(self.frames.pages)
        for i in range(victim, victim + n_listed):
            frame = i % n_listed
            flags = self.pages.flags(self.frames.pages[frame])
            is_clean = flags & WRITTEN == 0 and self.frames.bits[frame] & DIRTY == 0
            if flags & FILE or (flags & PAGEABLE and is_clean):
                return frame
        return NO_FRAME

    def _next_file_page(self) -> i64:
        """With no policy, only files' pages can go, and they take turns."""
        for _ in range(len(self.frames.pages)):
            self.hand = (self.hand + 1) % len(self.frames.pages)
            page = self.frames.pages[self.hand]
            if self.pages.flags(page) & FILE:
                return self.hand
        return NO_FRAME

    def _out_of_memory(self) -> Panic:
        why = "none can be evicted"
        if self.replacement.can_evict and self.residents.count > 0:
            why = f"swap is full at {counted(self.swap.capacity, 'page')} (paging.swap)"
        return out_of_memory(self.log, f"a page fault found no free frame, and {why}")

    def _describe_eviction(self, frame: i64, cause: i64) -> None:
        fields = self._about(frame)
        fields["dirty"] = self.frames.bits[frame] & DIRTY != 0
        fields["reason"] = self.replacement.policy.reason(frame)
        if not self.replacement.can_evict:
            fields["reason"] = "with no paging.policy, only a file's page can go"
        elif self.swap.n_held >= self.swap.capacity:
            fields["reason"] = "swap is full, and it needs no room there"
        self.evicted.write(fields, cause)

    def _about(self, frame: i64) -> Record:
        """A page may be resident while no address space has an entry for it."""
        pte = self.pages.first_pte(self.frames.pages[frame])
        fields: Record = {} if pte == NO_PTE else self.describe(pte)
        fields["frame"] = self.frames.numbers[frame]
        if self.pages.flags(self.frames.pages[frame]) & FILE:
            fields["of_file"] = True
        return fields


def out_of_memory(log: EventLog, cause: str) -> Panic:
    log.finding("out_of_memory", cause)
    return Panic("OUT-OF-MEMORY", NO_MEMORY, cause)
