# compiled
"""An address space: its regions, its page table, and the bytes that it can reach."""

from bisect import bisect_right
from typing import final

from mypy_extensions import i64

from emu.base.errors import Panic, cpu_fault
from emu.vm.access import kind_name
from emu.vm.page_table import PageTable
from emu.vm.store import Region


@final
class AddressSpace:
    def __init__(self, index: i64, name: str, page_shift: int, table: PageTable) -> None:
        self.index = index
        self.name = name
        self.page_shift = page_shift
        self.table = table
        self.regions: list[Region] = []  # in address order
        self.firsts: list[int] = []
        self.background: Region | None = None  # a flat process's memory, behind all the regions
        self.recent: Region | None = None

    def insert(self, region: Region) -> None:
        i = bisect_right(self.firsts, region.first)
        self.regions.insert(i, region)
        self.firsts.insert(i, region.first)

    def remove(self, region: Region) -> None:
        self.recent = None
        if region is self.background:
            self.background = None
            return
        i = bisect_right(self.firsts, region.first) - 1
        del self.regions[i]
        del self.firsts[i]

    def region_at(self, page: int) -> Region | None:
        """The region that reserves a page, whether or not the page is committed."""
        region = self.recent
        if region is not None and region.first <= page < region.end:
            return region
        if self.regions:
            region = self.regions[bisect_right(self.firsts, page) - 1]
            if region.first <= page < region.end:
                self.recent = region
                return region
        region = self.background
        return region if region is not None and page < region.end else None

    def committed_region(self, page: int) -> Region | None:
        region = self.region_at(page)
        if region is None:
            return None
        index = page + region.to_store
        return region if region.store.committed.covers(index, index + 1) else None

    def allows(self, address: int, size: int, kind: i64) -> bool:
        last = (address + size - 1) >> self.page_shift
        return self.allows_pages(address >> self.page_shift, last, kind)

    def allows_pages(self, page: int, last: int, kind: i64) -> bool:
        while page <= last:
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
        """The unsigned number in bytes that `allows` has passed."""
        n = min(size, self._to_page_end(address))
        region = self._mapped(address)
        value = region.store.content.read(self._offset(region, address), n)
        return value if n == size else value | self.read(address + n, size - n) << 8 * n

    def write(self, address: int, size: int, value: int) -> None:
        while size > 0:
            n = min(size, self._to_page_end(address))
            region = self._mapped(address)
            region.store.content.write(self._offset(region, address), n, value)
            address, size, value = address + n, size - n, value >> 8 * n

    def fill(self, address: int, size: int, byte: i64) -> None:
        while size > 0:
            n = min(size, self._to_page_end(address))
            region = self._mapped(address)
            region.store.content.fill(self._offset(region, address), n, byte)
            address, size = address + n, size - n

    def _to_page_end(self, address: int) -> int:
        return (((address >> self.page_shift) + 1) << self.page_shift) - address

    def _mapped(self, address: int) -> Region:
        region = self.region_at(address >> self.page_shift)
        assert region is not None
        return region

    def _offset(self, region: Region, address: int) -> int:
        return address + (region.to_store << self.page_shift)
