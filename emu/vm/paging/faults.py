# compiled
"""The fault dispatcher: find out why an access could not go ahead, and put that right."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import FAULT, counter
from emu.base.events import EventLog
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, READ, WRITE, kind_name
from emu.vm.hardware.port import Port
from emu.vm.hardware.translator import FaultHandler
from emu.vm.paging.huge_pages import HugePages
from emu.vm.paging.mappings import Mappings
from emu.vm.paging.pager import Pager, out_of_memory
from emu.vm.physical.frames import DIRTY, REFERENCED, Frames
from emu.vm.physical.pages import (
    EVICTED,
    FILE,
    HIDDEN,
    LARGE,
    NO_FRAME,
    ON_DISK,
    OWNED,
    PAGEABLE,
    RESIDENT,
    SHARED,
    WRITTEN,
    Pages,
)
from emu.vm.spaces.region import PRIVATE, MemoryObject, Region
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import COPY_ON_WRITE, NO_PTE, UNUSED, VALID, Ptes


@final
class FaultDispatcher(FaultHandler):
    """An access's bits are set as its fault is served, since another fault may claim the frame
    for as soon as the read has ended."""

    def __init__(self, config: Config, huge_pages: HugePages, ports: list[Port]) -> None:
        super().__init__()
        pager, log = huge_pages.pager, huge_pages.pager.log
        self.huge_pages: Final = huge_pages
        self.mappings: Final[Mappings] = huge_pages.mappings
        self.pager: Final[Pager] = pager
        self.ptes: Final[Ptes] = pager.ptes
        self.pages: Final[Pages] = pager.pages
        self.frames: Final[Frames] = pager.frames
        self.log: Final[EventLog] = log
        self.ports: Final = ports  # by core
        self.fills_caches = config.paging.fill_through != "none"
        self.fault_cycles: i64 = config.paging.fault_cycles
        self.soft_fault_cycles: i64 = config.paging.soft_fault_cycles
        self.fill_cycles: i64 = config.fill_cycles
        self.fault_around = config.paging.fault_around
        self.new_huge_frame: i64 = NO_FRAME  # from `enter` to the fault that follows it
        self.transit_causes: dict[int, int] = {}  # by frame, for the log
        self.faults: i64 = counter("paging.faults")
        self.soft_faults: i64 = counter("paging.soft_faults")
        self.cow_faults: i64 = counter("paging.cow_faults")
        self.huge_faults: i64 = counter("paging.huge_faults")
        self.page_ins: i64 = counter("paging.page_ins")
        self.faulted: Final = log.channel("page.fault")
        self.soft_faulted: Final = log.channel("page.soft_fault")
        self.read: Final = log.channel("page.in")

    def enter(self, space: AddressSpace, page: i64, kind: i64) -> i64:
        region = space.committed_region(page)
        if region is None:
            return NO_PTE
        if region.backing is not space.private:
            return self._enter_shared(space, region, page, UNUSED * i64(region.mmapped))
        pte = self.huge_pages.entry_over(space, page)
        if pte != NO_PTE:
            return self.mappings.attach(space, page, self.ptes.page(pte), self.ptes.flags(pte))
        if region.rights & kind == 0:
            return NO_PTE
        order: i64 = 0
        self.new_huge_frame = self.huge_pages.take_frame(space, region, page)
        if self.new_huge_frame != NO_FRAME:
            order = self.huge_pages.order
        flags = self.mappings.flags_for(space, region, order)
        if region.mmapped and kind & WRITE == 0:
            flags |= COPY_ON_WRITE  # Linux would map its one page of zeros
        own = self.pages.add(PRIVATE, order)
        if page >> order << order != page:
            self.mappings.attach(space, page >> order << order, own, flags)
        return self.mappings.attach(space, page, own, flags)

    def page_of(self, backing: MemoryObject, index: i64) -> i64:
        """A memory object's page, which is made when it is first asked for."""
        page = backing.pages.get(index)
        if page != ABSENT:
            return page
        frame: i64 = NO_FRAME
        if backing.order > 0:
            frame = self.frames.take_block(backing.order, compacts=True)
            if frame == NO_FRAME:
                raise out_of_memory(self.log, "preset frames leave no room for a large page")
        elif not backing.pageable:
            frame = self.frames.take()
        page = self.pages.add(backing.kind, backing.order)
        backing.pages.put(index, page)
        if frame != NO_FRAME:
            self.pager.put(page, frame, 0)
        return page

    def fault(self, space: AddressSpace, pte: i64, page: i64, kind: i64) -> i64:
        self.pte, flags = pte, self.ptes.flags(pte)
        if flags & UNUSED:
            self.ptes.change(pte, UNUSED, 0)
        if flags & COPY_ON_WRITE and kind & WRITE:
            return self._write_protected(space, pte, page)
        own = self.ptes.page(pte)
        if self.pages.flags(own) & RESIDENT:
            ready_at = self._on_resident(pte, own, kind, "minor" if flags & UNUSED else "")
        else:
            ready_at = self._on_absent(pte, own, kind)
        if flags & UNUSED and kind & WRITE == 0 and self.pages.flags(own) & OWNED:
            self._map_around(space, page)
        return ready_at

    def is_usable(self, pte: i64) -> bool:
        page = self.ptes.page(pte)
        if (
            self.pages.flags(page) & (RESIDENT | HIDDEN) != RESIDENT
            or self.ptes.flags(pte) & UNUSED
        ):
            return False
        return self.frames.ready_at[self.pages.frame(page)] <= self.log.clock.now

    def validate(self, pte: i64) -> i64:
        if self.ptes.words[pte] & VALID:
            return self.ptes.words[pte]
        if not self.is_usable(pte):
            return 0
        page = self.ptes.page(pte)
        watched = self.pager.replacement.watched * i64(self.pages.flags(page) & PAGEABLE != 0)
        return self.ptes.validate(pte, self.pages.frame(page), watched)

    def touch(self, space: AddressSpace, page: i64, kind: i64) -> int | None:
        """Use a page that allows it, with no lookup. Returns when it is ready, if it faulted."""
        pte = space.table.ptes.get(page)
        if pte == ABSENT:
            pte = self.enter(space, page, kind)
        if self.ptes.words[pte] & kind & ALL_RIGHTS:
            self.pager.replacement.use(self.ptes.words[pte], kind)
            return None
        return int(self.fault(space, pte, page, kind))

    def _enter_shared(self, space: AddressSpace, region: Region, number: i64, flags: i64) -> i64:
        page = self.page_of(region.backing, region.page_index(number))
        flags |= self.mappings.flags_for(space, region, region.backing.order)
        if region.copies_on_write:
            flags |= COPY_ON_WRITE
        return self.mappings.attach(space, number, page, flags)

    def _on_absent(self, pte: i64, page: i64, kind: i64) -> i64:
        """The page has no frame: it is new, or on the disk."""
        flags = self.pages.flags(page)
        if self.faulted.note():
            name = "file" if flags & FILE else "swap" if flags & EVICTED else "first_touch"
            name = "huge" if flags & LARGE else name
            source = "disk" if flags & ON_DISK else "fill"
            self._describe(pte, kind, name, source, self.pages.evicted_by(page))
        self._trap()
        return self._bring_in(pte, page, flags, kind)

    def _bring_in(self, pte: i64, page: i64, flags: i64, kind: i64) -> i64:
        clock, pager, bits = self.log.clock, self.pager, REFERENCED | kind & DIRTY
        evicted_by = self.pages.evicted_by(page)
        if flags & LARGE:
            clock.counters[self.huge_faults] += 1
            frame = pager.admit(page, self.new_huge_frame, bits)
        else:
            frame = pager.load(page, bits)
        if self.faulted.wanted:
            self.transit_causes[frame] = evicted_by
        if flags & ON_DISK:
            clock.counters[self.page_ins] += 1
            self.frames.ready_at[frame] = pager.swap.transfer(clock.now, pager.swap.read_cycles)
            if self.read.note():
                done = {"frame": self.frames.numbers[frame], "done": self.frames.ready_at[frame]}
                self.read.write(pager.describe(pte) | done, self.seq)
        elif flags & FILE == 0:
            clock.spend(FAULT, self.fill_cycles << self.pages.order(page))
            if self.fills_caches:
                self.ports[clock.core].fill_page(self.frames.numbers[frame], self.pages.order(page))
        return self.frames.ready_at[frame]

    def _on_resident(self, pte: i64, page: i64, kind: i64, name: str, cause: i64 = 0) -> i64:
        """The page is on its way in, or hidden, or needs a fault of that `name`, or is usable."""
        clock, replacement, frame = self.log.clock, self.pager.replacement, self.pages.frame(page)
        hidden = self.pages.flags(page) & HIDDEN != 0
        if self.frames.ready_at[frame] > clock.now:
            if self.faulted.note():
                self._describe(pte, kind, "minor", "in_transit", self.transit_causes.get(frame, 0))
            self._trap()
        elif name:
            if self.faulted.note():
                self._describe(pte, kind, name, "memory", cause)
            self._trap()
        elif hidden:
            clock.counters[self.soft_faults] += 1
            if self.soft_faulted.note():
                fields = {"frame": self.frames.numbers[frame], "access": kind_name(kind)}
                self.soft_faulted.write(self.pager.describe(pte) | fields)
            self.seq = self.pager.cause = self.log.seq
            clock.spend(FAULT, self.soft_fault_cycles)
        else:
            self.seq = self.pager.cause = 0
            replacement.use(self.validate(pte), kind)
            return 0
        self.frames.bits[frame] |= REFERENCED | kind & DIRTY
        if replacement.watched or hidden:
            self.pages.clear(page, HIDDEN)
            replacement.policy.touch(frame)
        return self.frames.ready_at[frame]

    def _write_protected(self, space: AddressSpace, pte: i64, number: i64) -> i64:
        """Give the writer a copy of the page, unless nobody else has any claim to it."""
        if self.huge_pages.enabled:
            self.pte = pte = self.huge_pages.entry_to_write(space, number)
        page, tlbs = self.ptes.page(pte), self.pager.tlbs
        flags, seq = self.pages.flags(page), self.log.seq + 1  # that of the fault's event
        tlbs.invalidate(pte, page, seq)
        self.ptes.change(pte, COPY_ON_WRITE, 0)
        if flags & FILE:
            space.copy_from_file(number)
            ready_at = self._copy(pte, page, 0)
        elif flags & SHARED:
            fork = self.mappings.fork_that_shared(space, page) if self.faulted.wanted else 0
            ready_at = self._copy(pte, page, fork)
        elif flags & RESIDENT:
            # A page that was never written has been write-protected since its first read.
            was_written = flags & WRITTEN or self.frames.bits[self.pages.frame(page)] & DIRTY
            cause = space.forked_by * i64(was_written != 0)
            ready_at = self._on_resident(pte, page, WRITE, "write_enable", cause)
        else:
            ready_at = self._on_absent(pte, page, WRITE)
        tlbs.shoot_down(seq)
        return ready_at

    def _copy(self, pte: i64, page: i64, cause: i64) -> i64:
        """A page in swap is read straight into the copy; a file's, into the page cache first."""
        flags, frame = self.pages.flags(page), self.pages.frame(page)
        on_disk = flags & (RESIDENT | ON_DISK) == ON_DISK
        original_at = 0 if frame == NO_FRAME else self.frames.ready_at[frame]
        self.log.clock.counters[self.cow_faults] += 1
        if self.faulted.note():
            self._describe(pte, WRITE, "copy_on_write", "disk" if on_disk else "copy", cause)
        self._trap()
        if flags & FILE and on_disk:
            original_at, on_disk = self._bring_in(pte, page, flags, READ), False
        elif flags & FILE and frame != NO_FRAME:
            self.frames.bits[frame] |= REFERENCED
            if self.pager.replacement.watched:
                self.pager.replacement.policy.touch(frame)
        copy = self.pages.add(PRIVATE, 0)
        self.ptes.unlink(pte)
        self.ptes.link(pte, copy)
        return max(self._bring_in(pte, copy, ON_DISK * i64(on_disk), WRITE), original_at)

    def _map_around(self, space: AddressSpace, number: i64) -> None:
        """Map the pages near a shared one that faulted, if that needs no read, fill or eviction."""
        region = space.region_at(number)
        assert region is not None
        first = int(number) // self.fault_around * self.fault_around
        for near in range(max(first, region.first), min(first + self.fault_around, region.end)):
            if space.table.ptes.get(near) != ABSENT:
                continue
            page = self.page_of(region.backing, region.page_index(near))
            is_cached = self.pages.flags(page) & (FILE | RESIDENT | ON_DISK) == FILE
            if is_cached and self.pager.has_room(1):
                self.pager.load(page, 0)
            if self.pages.flags(page) & RESIDENT:
                self._enter_shared(space, region, near, 0)

    def _trap(self) -> None:
        """Enter the handler, for the fault that has just been noted."""
        self.seq = self.pager.cause = self.log.seq
        self.log.clock.counters[self.faults] += 1
        self.log.clock.spend(FAULT, self.fault_cycles)

    def _describe(self, pte: i64, kind: i64, name: str, source: str, cause: i64) -> None:
        fields = {"access": kind_name(kind), "source": source, "kind": name}
        self.faulted.write(self.pager.describe(pte) | fields, cause)
