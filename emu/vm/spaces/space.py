# compiled
"""An address space: its regions, its page table, and the bytes that it can reach."""

from bisect import bisect_left, bisect_right
from typing import Final, final

from mypy_extensions import i64

from emu.base.errors import Panic, cpu_fault
from emu.base.extents import Extents
from emu.base.intmap import ABSENT
from emu.vm.access import kind_name
from emu.vm.content import Content
from emu.vm.spaces.region import PRIVATE, MemoryObject, Region
from emu.vm.tables.page_table import PageTable
from emu.vm.tables.ptes import Ptes

_FEW: Final = 16  # regions


@final
class AddressSpace:
    def __init__(
        self,
        index: i64,
        name: str,
        page_shift: int,
        table: PageTable,
        ptes: Ptes,
        found: list[Region | None],
    ) -> None:
        self.index = index
        self.name = name
        self.page_shift = page_shift
        self.table = table
        self.ptes: Final = ptes
        self.n_pages: int = 1 << int(table.shifts[0])
        self.regions: list[Region] = []  # in address order
        self.firsts: list[int] = []
        self.mapped = Extents()  # the pages of all the regions
        self.recent: Region | None = None
        # Speed: by page-table entry, the region last found for it. All spaces share the list.
        self.found: Final = found
        # Its anonymous memory, and its copies of files' pages. An index there is a page number.
        self.private = MemoryObject("anonymous memory", PRIVATE)
        self.private.committed.add(0, self.n_pages)
        self.copied = Extents()  # the pages of files whose bytes have been copied there
        self.heap_start: int = max(self.n_pages >> 4, 1) << page_shift
        self.program_break: int = self.heap_start
        self.made_by: i64 = 0  # the event of the fork that made it, if one did
        self.forked_by: i64 = 0  # the event that last made its pages copy-on-write
        self.split_by_others: set[int] = set()  # the starts of huge pages; see HugePages

    def release(self) -> None:
        """Free what is left once it has no regions."""
        self.table.release()
        self.table.ptes.clear()
        self.private.content.clear()

    def insert(self, region: Region) -> None:
        """Its pages must be in no other region."""
        i = bisect_right(self.firsts, region.first)
        self.regions.insert(i, region)
        self.firsts.insert(i, region.first)
        self.mapped.add(region.first, region.end)
        region.space_index = self.index
        region.backing.regions[region] = None

    def remove(self, region: Region) -> None:
        i = bisect_right(self.firsts, region.first) - 1
        del self.regions[i]
        del self.firsts[i]
        self.mapped.remove(region.first, region.end)
        del region.backing.regions[region]
        region.space_index = -1
        self.recent = None

    def carve(self, first: int, end: int) -> list[Region]:
        """Split regions at the ends of a range of pages, and give those within it."""
        for page in (first, end):
            region = self.region_at(page)
            if region is not None and region.first < page:
                above = region.part(page, region.end)
                region.end = page
                self.insert(above)
        return self.regions[bisect_left(self.firsts, first) : bisect_left(self.firsts, end)]

    def merge(self, first: int, end: int) -> None:
        """Join each region that starts from `first` to `end` to a like one just below it."""
        low = max(bisect_left(self.firsts, first), 1)
        for i in range(bisect_right(self.firsts, end) - 1, low - 1, -1):
            below, above = self.regions[i - 1], self.regions[i]
            if above.continues(below):
                self.remove(above)
                below.end = above.end
                self.mapped.add(above.first, above.end)

    def region_at(self, page: int) -> Region | None:
        """The region that reserves a page, whether or not the page is committed."""
        region = self.recent
        if region is not None and region.first <= page < region.end:
            return region
        if not self.regions:
            return None
        region = self._search(page)
        if region.first <= page < region.end:
            self.recent = region
            return region
        return None

    def committed_region(self, page: int) -> Region | None:
        region = self.region_at(page)
        if region is None:
            return None
        index = page + region.to_index
        return region if region.backing.committed.covers(index, index + 1) else None

    def allows(self, address: int, size: int, kind: i64) -> bool:
        last = (address + size - 1) >> self.page_shift
        return self.allows_pages(address >> self.page_shift, last, kind)

    def allows_pages(self, page: int, last: int, kind: i64) -> bool:
        while page <= last:
            pte = self._shortcut(page)
            if pte != ABSENT:
                if self.ptes.protection(pte) & kind == 0:
                    return False
            else:
                region = self.committed_region(page)
                if region is None or region.rights & kind == 0:
                    return False
            page += 1
        return True

    def violation(self, address: int, size: int, kind: i64) -> Panic:
        """The panic for an access that is not allowed, naming the first byte that is not."""
        while size > 0 and self.allows(address, 1, kind):
            step = self._to_page_end(address)
            address, size = address + step, size - step
        region = self.region_at(address >> self.page_shift)
        if region is None or address < 0:
            why = f"is outside the memory of process {self.name}"
        elif self.committed_region(address >> self.page_shift) is None:
            why = f"is in {region.name}, but not in a committed page"
        else:
            why = f"is in {region.name}, which does not allow that"
        return cpu_fault(f"{kind_name(kind)} at {address:#x}, which {why}")

    def read(self, address: int, size: int) -> int:
        """The unsigned number in bytes that `allows` has passed. So too for the methods below."""
        n = min(size, self._to_page_end(address))
        content, offset = self._bytes_at(address, False)
        value = content.read(offset, n)
        return value if n == size else value | self.read(address + n, size - n) << 8 * n

    def write(self, address: int, size: int, value: int) -> None:
        while size > 0:
            n = min(size, self._to_page_end(address))
            content, offset = self._bytes_at(address, True)
            content.write(offset, n, value)
            address, size, value = address + n, size - n, value >> 8 * n

    def fill(self, address: int, size: int, byte: i64) -> None:
        while size > 0:
            n = min(size, self._to_page_end(address))
            content, offset = self._bytes_at(address, True)
            content.fill(offset, n, byte)
            address, size = address + n, size - n

    def copy(self, address: int, source: "AddressSpace", source_address: int, size: int) -> None:
        while size > 0:
            n = min(size, self._to_page_end(address), source._to_page_end(source_address))
            content, offset = self._bytes_at(address, True)
            origin, origin_offset = source._bytes_at(source_address, False)
            content.copy(offset, origin, origin_offset, n)
            address, source_address, size = address + n, source_address + n, size - n

    def forget_bytes(self, first: int, end: int) -> None:
        """Make its private pages in a range zero again, or as their file has them."""
        self.private.content.fill(first << self.page_shift, (end - first) << self.page_shift, 0)
        self.copied.remove(first, end)

    def move_bytes(self, first: int, end: int, distance: int) -> None:
        """Move its private bytes in a range of pages to another, which has none."""
        shift = self.page_shift
        self.private.content.copy_blocks(first << shift, end << shift, distance << shift)
        for start, stop in self.copied.inside(first, end):
            self.copied.add(start + distance, stop + distance)
        self.forget_bytes(first, end)

    def copy_from_file(self, page: int) -> None:
        """Give a page of a private mapping bytes of its own, if it has none yet."""
        region, shift = self.region_at(page), self.page_shift
        assert region is not None
        if not self.copied.covers(page, page + 1):
            self.copied.add(page, page + 1)
            offset = (page + region.to_index) << shift
            self.private.content.copy(page << shift, region.backing.content, offset, 1 << shift)

    def _shortcut(self, page: int) -> i64:
        """Speed: among many regions, a page's entry, which saves a search; or else ABSENT."""
        if len(self.regions) > _FEW and 0 <= page < self.n_pages:
            return self.table.ptes.get(page)
        return ABSENT

    def _search(self, page: int) -> Region:
        """The only region that might hold a page."""
        pte = self._shortcut(page)
        if pte == ABSENT:
            return self._last_from(page)
        while len(self.found) <= pte:
            self.found.append(None)
        known = self.found[pte]
        if (
            known is not None
            and known.space_index == self.index
            and known.first <= page < known.end
        ):
            return known
        region = self.found[pte] = self._last_from(page)
        return region

    def _last_from(self, page: int) -> Region:
        """The last region that starts at or below a page. Speed: `bisect` would box each."""
        low: i64 = 0
        high: i64 = len(self.regions)
        while high - low > 1:
            middle = (low + high) >> 1
            if self.regions[middle].first <= page:
                low = middle
            else:
                high = middle
        return self.regions[low]

    def _to_page_end(self, address: int) -> int:
        return (((address >> self.page_shift) + 1) << self.page_shift) - address

    def _bytes_at(self, address: int, writing: bool) -> tuple[Content, int]:
        if len(self.private.regions) == len(self.regions):  # so there is no need to find it
            return self.private.content, address
        page, shift = address >> self.page_shift, self.page_shift
        region = self.region_at(page)
        assert region is not None
        if region.copies_on_write:
            if writing:
                self.copy_from_file(page)
            if self.copied.covers(page, page + 1):
                return self.private.content, address
        return region.backing.content, address + (region.to_index << shift)
