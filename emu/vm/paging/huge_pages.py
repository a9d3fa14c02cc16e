# compiled
"""Huge pages: one entry, in place of a whole leaf table, for a range of anonymous memory."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import counter
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.paging.mappings import Mappings
from emu.vm.physical.pages import HIDDEN, LARGE, NO_FRAME, RESIDENT, SHARED
from emu.vm.spaces.region import Region
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import LEVEL_SHIFT, NO_PTE, ORDER_SHIFT


@final
class HugePages:
    """A huge page is always resident, and always has a key for its first small page."""

    def __init__(self, config: Config, mappings: Mappings) -> None:
        self.mappings: Final = mappings
        self.pager: Final = mappings.pager
        self.ptes: Final = mappings.ptes
        self.pages: Final = mappings.pages
        self.enabled = config.paging.huge != "never"
        self.by_default = config.paging.huge == "always"
        self.order: i64 = config.mmu.index_bits[-1] if self.enabled else 0
        self.fallbacks: i64 = counter("paging.huge_fallbacks")
        self.splits: i64 = counter("paging.huge_splits")
        mappings.pager.split = self.split

    def entry_over(self, space: AddressSpace, number: i64) -> i64:
        """The entry of the huge page that a small one lies in, or NO_PTE."""
        pte = space.table.ptes.get(number >> self.order << self.order) if self.enabled else ABSENT
        return pte if pte != ABSENT and self.ptes.order(pte) > 0 else NO_PTE

    def take_frame(self, space: AddressSpace, region: Region, number: i64) -> i64:
        """Reserve a block for a huge page over `number`. NO_FRAME if it is to be a small one."""
        n_pages: i64 = 1 << self.order
        first = number & -n_pages
        if not (
            self.enabled
            and (region.advice == "huge" or (self.by_default and region.advice == ""))
            and region.first <= first <= region.end - int(n_pages)
            and space.table.table_address(space.table.levels - 1, number) == ABSENT
        ):
            return NO_FRAME
        frames, log = self.pager.frames, self.pager.log
        has_room = self.pager.has_room(n_pages)
        frame = frames.take_block(self.order) if has_room else NO_FRAME
        if frame != NO_FRAME:
            frames.reserve(n_pages)
            return frame
        log.clock.account[self.fallbacks] += 1
        reason = "the free frames are fragmented" if has_room else "too few frames are free"
        address = hex(int(first) << space.page_shift)
        log.emit("page.fallback", {"process": space.name, "address": address, "reason": reason})
        return NO_FRAME

    def split_at(self, space: AddressSpace, number: int) -> None:
        """Make sure that no huge page lies across the start of this small one."""
        if number & (1 << int(self.order)) - 1:
            pte = self.entry_over(space, number)
            if pte != NO_PTE:
                self.split(self.ptes.page(pte), 0)

    def split(self, page: int, cause: int) -> None:
        """Make a huge page small ones, in every address space. The first keeps `page`'s number."""
        pager, ptes, pages, mappings = self.pager, self.ptes, self.pages, self.mappings
        entries = ptes.of_page(page)
        pager.log.clock.account[self.splits] += 1
        seq = pager.log.emit("page.split", pager.describe(entries[0]), cause)
        pager.tlbs.invalidate_page(page, seq)
        users = [
            (mappings.spaces[ptes.spaces[pte]], int(ptes.numbers[pte]), ptes.flags(pte))
            for pte in entries
        ]
        frames = pager.frames.split(pages.frame(page))
        for space, first, _ in users:
            for number in space.table.ptes.keys_in(first, first + len(frames)):
                mappings.detach(space, number)
        pages.clear(page, LARGE)
        kind = pages.flags(page) & ~(RESIDENT | HIDDEN | SHARED)
        small = [page, *[pages.add(kind, 0) for _ in frames[1:]]]
        for space, first, flags in users:
            flags = (flags & ~(63 << ORDER_SHIFT)) + (1 << LEVEL_SHIFT)
            for i, each in enumerate(small):
                mappings.attach(space, first + i, each, flags)
        for i in range(1, len(frames)):
            pager.put(small[i], frames[i], pager.frames.bits[frames[i]])
            pager.replacement.policy.insert(frames[i])
