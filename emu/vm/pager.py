# compiled
"""Serve page faults: find a frame, evicting a page if need be, and bring the page in."""

from typing import TYPE_CHECKING, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, FAULT, Clock
from emu.base.codes import NO_MEMORY
from emu.base.errors import Panic
from emu.base.events import EventLog, Record
from emu.base.units import counted
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, kind_name
from emu.vm.entries import (
    EVICTED_BY,
    FLAGS,
    FRAME,
    FRAME_SHIFT,
    HIDDEN,
    LINE,
    NO_FRAME,
    NULL,
    ON_DISK,
    PAGE,
    PAGEABLE,
    READY_AT,
    WATCHED,
    WRITTEN,
    Entries,
)
from emu.vm.frames import DIRTY, REFERENCED, Frames
from emu.vm.swap import Swap
from emu.vm.tlb_system import TlbSystem

if TYPE_CHECKING:
    from emu.vm.policy import Policy


@final
class Pager:
    """Speed: methods on the path of a fault are handed `entries.cells`."""

    def __init__(
        self, config: Config, entries: Entries, frames: Frames, tlbs: TlbSystem, log: EventLog
    ) -> None:
        self.entries: Final = entries
        self.frames: Final = frames
        self.tlbs: Final = tlbs
        self.log: Final = log
        self.swap: Final = Swap(config)
        self.page_shift = config.mmu.page_shift
        self.capacity: i64 = config.paging.frames or config.n_frames
        self.policy: Policy | None = None
        self.watched: i64 = 0  # what the policy adds to a pageable page's line
        self.n_accesses: i64 = 0  # by the whole machine: the time that policies go by
        self.next_tick: i64 = END_OF_TIME
        self.fault_cycles: i64 = config.paging.fault_cycles
        self.soft_fault_cycles: i64 = config.paging.soft_fault_cycles
        self.fill_cycles: i64 = -(-config.mmu.page_size // config.memory.copy_bytes_per_cycle)
        self.n_resident: i64 = 0
        self.n_evictions: i64 = 0
        self.n_writebacks: i64 = 0
        self.n_page_ins: i64 = 0
        self.n_soft_faults: i64 = 0
        self.fault_seq: i64 = 0  # of the latest `fault`; 0 if that turned out to be none
        self.faulted: Final = log.channel("page.fault")
        self.soft_faulted = log.channel("page.soft_fault")
        self.hid = log.channel("page.hide")
        self.evicted: Final = log.channel("page.evict")
        self.written: Final = log.channel("page.writeback")
        self.read: Final = log.channel("page.in")

    def adopt(self, policy: "Policy") -> None:
        self.policy = policy
        self.watched = WATCHED if policy.wants_touches else 0
        if policy.interval > 0:
            self.next_tick = policy.interval

    def tick(self) -> None:
        policy = self.policy
        assert policy is not None
        self.next_tick += policy.interval
        policy.tick()

    def use(self, line: i64, kind: i64) -> None:
        """Note an access through a valid entry."""
        frame = line >> FRAME_SHIFT
        self.frames.bits[frame] |= REFERENCED | kind & DIRTY
        if line & WATCHED:
            policy = self.policy
            assert policy is not None
            policy.touch(frame)

    def validate(self, cells: vec[i64], entry: i64, now: i64) -> i64:
        """Make an entry valid if its page can be used, and return its line."""
        page = cells[entry + PAGE]
        frame, flags = cells[page + FRAME], cells[page + FLAGS]
        if frame == NO_FRAME or flags & HIDDEN or cells[page + READY_AT] > now:
            return 0
        line = frame << FRAME_SHIFT | cells[entry + FLAGS] & ALL_RIGHTS
        if flags & PAGEABLE:
            line |= self.watched
        cells[entry + LINE] = line
        return line

    def fault(self, cells: vec[i64], entry: i64, kind: i64, clock: Clock) -> i64:
        """Serve an access to an invalid entry, and return the time from which it can be valid.

        The access's bits are set now, since another fault may claim the frame for as soon as the
        read has ended.
        """
        page = cells[entry + PAGE]
        if cells[page + FRAME] != NO_FRAME:
            self._fault_on_resident(entry, kind, clock)
            return cells[page + READY_AT]
        self._enter_handler(entry, kind, clock)
        flags = cells[page + FLAGS]
        ready_at: i64 = 0
        policy = self.policy
        if self.n_resident < self.capacity and self.frames.n_free > 0:
            self.frames.reserve(1)
            self.admit(page, self.frames.take(), REFERENCED | kind & DIRTY)
        else:
            if policy is None or self.n_resident == 0:
                raise self._out_of_memory("none can be evicted")
            frame = policy.victim()
            if self.swap.n_held >= self.swap.capacity and flags & WRITTEN == 0:
                frame = self._spare_swap(frame)
            self._leave_swap(flags)
            ready_at = self._evict(cells, frame, self.fault_seq)
            cells[page + FRAME] = frame
            self.frames.pages[frame] = page
            self.frames.bits[frame] = REFERENCED | kind & DIRTY
            policy.replace(frame)
        if flags & ON_DISK:
            self.n_page_ins += 1
            ready_at = self.swap.transfer(clock.now, self.swap.read_cycles)
            if self.read.note():
                self.read.write(self._about(entry) | {"done": ready_at}, self.fault_seq)
        else:
            clock.spend(FAULT, self.fill_cycles)
        cells[page + READY_AT] = ready_at
        return ready_at

    def admit(self, page: i64, frame: i64, bits: i64) -> None:
        """Put a pageable page in a frame that has been reserved and taken for it."""
        self._leave_swap(self.entries.cells[page + FLAGS])
        self.entries.cells[page + FRAME] = frame
        self.frames.pages[frame] = page
        self.frames.bits[frame] = bits
        self.n_resident += 1
        if self.policy is not None:
            self.policy.insert(frame)

    def discard(self, page: i64) -> None:
        """Give back the frame, or the room in swap, of a pageable page that is being freed."""
        frame = self.entries.cells[page + FRAME]
        if frame == NO_FRAME:
            self._leave_swap(self.entries.cells[page + FLAGS])
        else:
            self._release(frame)

    def reclaim(self) -> bool:
        """Free a frame for a use other than a fault. False if no page can be evicted."""
        if self.policy is None or self.n_resident == 0:
            return False
        frame = self.policy.victim()
        if self.swap.n_held >= self.swap.capacity:
            frame = self._needing_no_swap(frame)
        if frame == NO_FRAME:
            return False
        self._evict(self.entries.cells, frame, 0)
        self._release(frame)
        return True

    def hide(self, frame: i64) -> None:
        page = self.frames.pages[frame]
        self.entries.cells[page + FLAGS] |= HIDDEN
        if self.hid.note():
            self.hid.write(self._about_frame(frame), self.fault_seq)
        self.tlbs.invalidate(self.entries.cells, page, self.log.seq)

    def write_back(self, frame: i64, cause: i64) -> i64:
        """Queue a dirty page's write, and return when it ends."""
        self.n_writebacks += 1
        self.frames.bits[frame] &= ~DIRTY
        self.entries.cells[self.frames.pages[frame] + FLAGS] |= WRITTEN
        done = self.swap.transfer(self.log.clock.now, self.swap.write_cycles)
        if self.written.note():
            self.written.write(self._about_frame(frame) | {"done": done}, cause)
        return done

    def _enter_handler(self, entry: i64, kind: i64, clock: Clock) -> None:
        if self.faulted.note():
            self._describe_fault(entry, kind)
        self.fault_seq = self.log.seq
        clock.take_fault(self.fault_cycles)

    def _fault_on_resident(self, entry: i64, kind: i64, clock: Clock) -> None:
        """The page is on its way in, or hidden, or was only never mapped here: which is free."""
        cells = self.entries.cells
        page = cells[entry + PAGE]
        frame = cells[page + FRAME]
        if cells[page + READY_AT] > clock.now:
            self._enter_handler(entry, kind, clock)
        elif cells[page + FLAGS] & HIDDEN == 0:
            self.fault_seq = 0
            self.use(self.validate(cells, entry, clock.now), kind)
            return
        else:
            self.n_soft_faults += 1
            if self.soft_faulted.note():
                self.soft_faulted.write(self._about(entry) | {"access": kind_name(kind)})
            self.fault_seq = self.log.seq
            clock.spend(FAULT, self.soft_fault_cycles)
        self.frames.bits[frame] |= REFERENCED | kind & DIRTY
        policy = self.policy
        if policy is not None and (self.watched or cells[page + FLAGS] & HIDDEN):
            cells[page + FLAGS] &= ~HIDDEN
            policy.touch(frame)

    def _evict(self, cells: vec[i64], frame: i64, cause: i64) -> i64:
        """Take a frame from its page, and return the time from which it can be reused."""
        page = self.frames.pages[frame]
        self.n_evictions += 1
        if self.evicted.note():
            self._describe_eviction(frame, cause)
        seq = self.log.seq
        self.tlbs.invalidate(cells, page, seq)
        free_at = cells[page + READY_AT]
        if self.frames.bits[frame] & DIRTY:
            free_at = self.write_back(frame, seq)
        flags = cells[page + FLAGS]
        cells[page + FLAGS] = flags & ~HIDDEN | ON_DISK
        cells[page + FRAME] = NO_FRAME
        cells[page + EVICTED_BY] = seq
        if flags & WRITTEN:
            swap = self.swap
            swap.n_held += 1
            if swap.n_held > swap.peak_held:
                swap.peak_held = swap.n_held
        return free_at

    def _release(self, frame: i64) -> None:
        if self.policy is not None:
            self.policy.remove(frame)
        self.frames.vacate(frame)
        self.frames.reserve(-1)
        self.n_resident -= 1

    def _leave_swap(self, page_flags: i64) -> None:
        if page_flags & WRITTEN:
            self.swap.n_held -= 1

    def _spare_swap(self, victim: i64) -> i64:
        frame = self._needing_no_swap(victim)
        if frame == NO_FRAME:
            held = counted(self.swap.capacity, "page")
            raise self._out_of_memory(f"swap is full at {held} (paging.swap)")
        return frame

    def _needing_no_swap(self, victim: i64) -> i64:
        """With swap full: the first page that was never written, from the victim on."""
        n_listed = len(self.frames.pages)
        for i in range(victim, victim + n_listed):
            frame = i % n_listed
            flags = self.entries.cells[self.frames.pages[frame] + FLAGS]
            if flags & (PAGEABLE | WRITTEN) == PAGEABLE and self.frames.bits[frame] & DIRTY == 0:
                return frame
        return NO_FRAME

    def _out_of_memory(self, why: str) -> Panic:
        cause = f"a page fault found no free frame, and {why}"
        self.log.finding("out_of_memory", cause)
        return Panic("OUT-OF-MEMORY", NO_MEMORY, cause)

    def _describe_fault(self, entry: i64, kind: i64) -> None:
        cells = self.entries.cells
        page = cells[entry + PAGE]
        fields = self._name(entry)
        fields["access"] = kind_name(kind)
        fields["source"] = "disk" if cells[page + FLAGS] & ON_DISK else "fill"
        if cells[page + FRAME] != NO_FRAME:
            fields["source"] = "in_transit"
        self.faulted.write(fields, cells[page + EVICTED_BY])

    def _describe_eviction(self, frame: i64, cause: i64) -> None:
        assert self.policy is not None
        fields = self._about_frame(frame)
        fields["dirty"] = self.frames.bits[frame] & DIRTY != 0
        fields["reason"] = self.policy.reason(frame)
        if self.swap.n_held >= self.swap.capacity:
            fields["reason"] = "swap is full, and it needs no room there"
        self.evicted.write(fields, cause)

    def _name(self, entry: i64) -> Record:
        number: int = self.entries.first_number(entry)
        address = hex(number << self.page_shift)
        return {"process": self.entries.owner(entry), "page": hex(number), "address": address}

    def _about(self, entry: i64) -> Record:
        cells = self.entries.cells
        fields = self._name(entry)
        fields["frame"] = self.frames.numbers[cells[cells[entry + PAGE] + FRAME]]
        return fields

    def _about_frame(self, frame: i64) -> Record:
        """A page may be resident while no address space has an entry for it."""
        entry = self.entries.first_of(self.frames.pages[frame])
        return {"frame": self.frames.numbers[frame]} if entry == NULL else self._about(entry)
