# compiled
"""Put entries in page tables, change them, and take them out."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.vm.access import ALL_RIGHTS
from emu.vm.paging.pager import Pager
from emu.vm.physical.pages import FILE, OWNED, PAGEABLE, RESIDENT
from emu.vm.spaces.region import Region
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import GLOBAL, LEVEL_SHIFT, NO_PTE, ORDER_SHIFT, PROTECTION_SHIFT


@final
class Mappings:
    """A table has a key for each small page that was touched.

    So several keys may lead to one entry: those within a large page, and those of a global page
    in several tables. A key of a pageable page holds the tables above it in use.
    """

    def __init__(self, pager: Pager) -> None:
        self.pager: Final = pager
        self.ptes: Final = pager.ptes
        self.pages: Final = pager.pages
        self.tlbs: Final = pager.tlbs
        self.spaces: Final[dict[int, AddressSpace]] = {}  # by index
        self.more_keys: Final = IntMap()  # by entry: how many keys it has beyond the first

    def flags_for(self, space: AddressSpace, region: Region, order: i64) -> i64:
        """Those of a new entry."""
        flags = region.rights << PROTECTION_SHIFT | order << ORDER_SHIFT
        return flags | space.table.leaf_level(order) << LEVEL_SHIFT | GLOBAL * i64(region.is_global)

    def attach(self, space: AddressSpace, number: i64, page: i64, flags: i64) -> i64:
        """Map the virtual page `number` to `page`, and return the entry."""
        order = flags >> ORDER_SHIFT & 63
        first = number >> order << order
        pte: i64 = NO_PTE
        if flags & GLOBAL or order > 0:
            pte = self._equal_entry(space, first, page, flags)
        if pte != NO_PTE:
            self.more_keys.put(pte, max(self.more_keys.get(pte), 0) + 1)
        else:
            room = len(self.ptes.words)
            pte = self.ptes.add(page, space.index, first, flags)
            if len(self.ptes.words) > room:
                for tlb in self.tlbs.all:
                    tlb.make_room()
        space.table.ptes.put(number, pte)
        if self.pages.flags(page) & PAGEABLE:
            space.table.populate(number, number + 1, 1, order)
        return pte

    def detach(self, space: AddressSpace, number: i64) -> i64:
        """Undo `attach`, for an invalid entry. Returns its page."""
        pte = space.table.ptes.get(number)
        page = self.ptes.page(pte)
        space.table.ptes.remove(number)
        if self.pages.flags(page) & PAGEABLE:
            space.table.populate(number, number + 1, -1, self.ptes.order(pte))
        more = self.more_keys.get(pte)
        if more > 1:
            self.more_keys.put(pte, more - 1)
        elif more != ABSENT:
            self.more_keys.remove(pte)
        else:
            self.ptes.remove(pte)
            for tlb in self.tlbs.all:
                tlb.forget(pte)
        return page

    def remove(self, region: Region, first: int, end: int) -> int:
        """Take out a region's entries in a range, and count them.

        A private page goes with its last entry. A dirty page of a shared file is written back.
        """
        space, pager = self.spaces[region.space_index], self.pager
        numbers = self.invalidate(region, first, end, "page.unmap")
        n_entries = self.count_entries(space, numbers)
        writes_back = region.backing.kind & FILE != 0 and not region.copies_on_write
        for number in sorted(numbers) if writes_back else numbers:
            page = self.detach(space, number)
            flags = self.pages.flags(page)
            if flags & OWNED == 0 and self.pages.first_pte(page) == NO_PTE:
                pager.free(page)
            elif writes_back and flags & RESIDENT and pager.residents.dirty(self.pages.frame(page)):
                pager.write_back(self.pages.frame(page), 0)
        return n_entries

    def protect(self, region: Region, rights: i64) -> int:
        """Give a region and its entries new rights, and count those."""
        region.rights = rights
        if region.is_global:  # other regions may be using its entries
            self.remove(region, region.first, region.end)
        space, mask = self.spaces[region.space_index], ALL_RIGHTS << PROTECTION_SHIFT
        numbers = self.invalidate(region, region.first, region.end, "page.protect")
        for number in numbers:
            self.ptes.change(space.table.ptes.get(number), mask, rights << PROTECTION_SHIFT)
        return self.count_entries(space, numbers)

    def fork_that_shared(self, space: AddressSpace, page: i64) -> i64:
        """The fork that gave `space` a shared page; or if none did, its next oldest owner."""
        owners = [self.spaces[self.ptes.spaces[pte]] for pte in self.ptes.of_page(page)]
        return max(space.made_by, sorted([each.made_by for each in owners])[1])

    def count_entries(self, space: AddressSpace, numbers: list[int]) -> int:
        """How many entries these keys lead to."""
        if self.more_keys.count == 0:
            return len(numbers)
        return len({space.table.ptes.get(number) for number in numbers})

    def invalidate(self, region: Region, first: int, end: int, event: str) -> list[int]:
        """Drop a region's entries in a range from every TLB, log that, and give their keys."""
        space = self.spaces[region.space_index]
        ptes, shift = space.table.ptes, space.page_shift
        numbers = ptes.unsorted_keys_in(max(first, region.first), min(end, region.end))
        if not numbers:
            return numbers
        lowest, highest = ptes.get(min(numbers)), ptes.get(max(numbers))
        stop = int(self.ptes.numbers[highest]) + (1 << int(self.ptes.order(highest)))
        fields = {
            "process": space.name,
            "region": region.name,
            "address": hex(int(self.ptes.numbers[lowest]) << shift),
            "end": hex(stop << shift),
            "entries": self.count_entries(space, numbers),
        }
        seq = self.pager.log.emit(event, fields)
        for number in numbers:
            pte = ptes.get(number)
            self.tlbs.invalidate(pte, self.ptes.page(pte), seq)
        self.tlbs.shoot_down(seq)
        return numbers

    def _equal_entry(self, space: AddressSpace, first: i64, page: i64, flags: i64) -> i64:
        ptes = self.ptes
        pte = self.pages.first_pte(page)
        while pte != NO_PTE:
            alike = ptes.numbers[pte] == first and ptes.flags(pte) == flags
            if alike and (flags & GLOBAL or ptes.spaces[pte] == space.index):
                break
            pte = ptes.siblings[pte]
        return pte
