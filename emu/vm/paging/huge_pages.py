# compiled
"""Huge pages: one entry, in place of a whole leaf table, for a range of anonymous memory."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import counter
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.paging.mappings import Mappings
from emu.vm.physical.pages import (
    EVICTED,
    HIDDEN,
    LARGE,
    NO_FRAME,
    NO_PAGE,
    RESIDENT,
    SHARED,
    WRITTEN,
)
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
            and self._is_wanted(region, first)
            and space.table.table_address(space.table.levels - 1, number) == ABSENT
        ):
            return NO_FRAME
        frames, log = self.pager.frames, self.pager.log
        has_room = self.pager.has_room(n_pages)
        frame = frames.take_block(self.order) if has_room else NO_FRAME
        if frame != NO_FRAME:
            frames.reserve(n_pages)
            return frame
        log.clock.counters[self.fallbacks] += 1
        reason = "the free frames are fragmented" if has_room else "too few frames are free"
        start, end = (hex(int(each) << space.page_shift) for each in (first, first + n_pages))
        fields = {"process": space.name, "address": start, "end": end, "reason": reason}
        log.emit("page.fallback", fields)
        return NO_FRAME

    def entry_to_write(self, space: AddressSpace, number: int) -> i64:
        """The entry of a copy-on-write page that is about to be written.

        A shared huge page is split, so that only a small one is copied. Linux splits it for the
        writer alone. Here it is split for all, and collapsed again when one that is left writes.
        """
        first = number >> int(self.order) << int(self.order)
        page = self.ptes.page(space.table.ptes.get(number))
        if self.pages.flags(page) & LARGE and self.pages.flags(page) & SHARED:
            for pte in self.ptes.of_page(page):
                self.mappings.spaces[self.ptes.spaces[pte]].split_by_others.add(first)
            self.split(page, self.mappings.fork_that_shared(space, page))
        elif first in space.split_by_others and self._can_collapse(space, first):
            self._collapse(space, first, number)
        space.split_by_others.discard(first)
        return space.table.ptes.get(number)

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
        pager.log.clock.counters[self.splits] += 1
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
        pages.set_order(page, 0)
        kind = pages.flags(page) & ~(RESIDENT | HIDDEN | SHARED)
        small = [page, *[pages.add(kind, 0) for _ in frames[1:]]]
        for space, first, flags in users:
            flags = (flags & ~(63 << ORDER_SHIFT)) + (1 << LEVEL_SHIFT)
            for i, each in enumerate(small):
                mappings.attach(space, first + i, each, flags)
        for i in range(1, len(frames)):
            pager.put(small[i], frames[i], pager.frames.bits[frames[i]])
            pager.replacement.policy.insert(frames[i])

    def _is_wanted(self, region: Region, first: int) -> bool:
        is_advised = region.advice == "huge" or (self.by_default and region.advice == "")
        return is_advised and region.first <= first <= region.end - (1 << int(self.order))

    def _can_collapse(self, space: AddressSpace, first: int) -> bool:
        """Whether its small pages are all this space's alone, and still in their block."""
        region, frames = space.region_at(first), self.pager.frames
        if region is None or region.backing is not space.private:
            return False
        starts = set()
        for i in range(1 << int(self.order)):
            pte = space.table.ptes.get(first + i)
            page = NO_PAGE if pte == ABSENT else self.ptes.page(pte)
            if self.pages.flags(page) & (RESIDENT | SHARED | HIDDEN | EVICTED | LARGE) != RESIDENT:
                return False
            starts.add(int(frames.numbers[self.pages.frame(page)]) - i)
        is_block = len(starts) == 1 and starts.pop() % (1 << int(self.order)) == 0
        return is_block and self._is_wanted(region, first)

    def _collapse(self, space: AddressSpace, first: int, number: int) -> None:
        """Undo `split`, leaving a key for `number`."""
        pager, pages, mappings = self.pager, self.pages, self.mappings
        head = space.table.ptes.get(first)
        flags = self.ptes.flags(head) - (1 << LEVEL_SHIFT) | self.order << ORDER_SHIFT
        end = hex(first + (1 << int(self.order)) << space.page_shift)
        seq = pager.log.emit("page.collapse", pager.describe(head) | {"end": end}, space.forked_by)
        small: list[int] = []
        for each in range(first, first + (1 << int(self.order))):
            pte = space.table.ptes.get(each)
            pager.tlbs.invalidate(pte, self.ptes.page(pte), seq)
            small.append(mappings.detach(space, each))
        pager.tlbs.shoot_down(seq)
        frames: list[int] = [pages.frame(page) for page in small]
        for page in small[1:]:
            pager.replacement.policy.remove(pages.frame(page))
            pages.set(small[0], pages.flags(page) & WRITTEN)
            pages.free(page)
        pager.frames.join(frames, self.order)
        pages.set_order(small[0], self.order)
        for each in sorted({first, number}):
            mappings.attach(space, each, small[0], flags)
