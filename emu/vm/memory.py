# compiled
"""The machine's virtual memory: the one place where mappings and commitments change."""

from typing import final

from mypy_extensions import i64

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.base.events import EventLog
from emu.base.intmap import ABSENT
from emu.base.rng import Rng
from emu.base.units import counted
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS
from emu.vm.entries import FLAGS, FRAME, NO_FRAME, NULL, ON_DISK, PAGEABLE
from emu.vm.frames import Frames
from emu.vm.mapping import attach, detach
from emu.vm.page_table import PageTable, Usage
from emu.vm.pager import Pager
from emu.vm.policy import Residents
from emu.vm.space import AddressSpace
from emu.vm.store import Region, Store
from emu.vm.tlb_system import TlbSystem


@final
class VirtualMemory:
    """Ranges are of pages, and half-open.

    A page-table entry is in use from the commit in a store that is not pageable, and from the
    first touch in one that is. Each change here that removes entries logs `page.unmap`.
    """

    def __init__(self, config: Config, log: EventLog, seed: int) -> None:
        self.config = config.mmu
        self.log = log
        self.page_shift = config.mmu.page_shift
        self.page_size = config.mmu.page_size
        self.usage = Usage()
        self.frames = Frames(config.n_frames, self.page_size, self.usage)
        self.tlbs = TlbSystem(config.mmu, config.cpu.cores, log, seed)
        self.entries = self.tlbs.entries
        self.pager = Pager(config, self.entries, self.frames, self.tlbs, log)
        self.demand_paged = config.paging.policy.kind is not None
        if self.demand_paged:
            residents = Residents(self.pager, Rng(seed, "pager"))
            self.pager.adopt(config.paging.policy.create(residents))
        self.spaces: dict[int, AddressSpace] = {}
        self.presets = Store(0, True)  # by physical frame number

    def create_space(self, name: str) -> AddressSpace:
        table = PageTable(self.config.index_bits, self.config.word_size, self.usage)
        space = AddressSpace(len(self.entries.space_names), name, self.page_shift, table)
        self.spaces[space.index] = space
        self.entries.space_names.append(name)
        return space

    def destroy_space(self, space: AddressSpace) -> None:
        for region in list(space.regions):
            self.unmap(region)
        if space.background is not None:
            self.decommit(space.background.store, 0, space.background.end)
            self.unmap(space.background)
        space.table.release()
        del self.spaces[space.index]
        if not self.presets.regions:
            for first, end in self.presets.committed.runs():
                self.decommit(self.presets, first, end)

    def make_flat(self, space: AddressSpace, preset: dict[int, int]) -> None:
        """Make every address memory that appears on first touch, but for the `preset` pages."""
        n_pages = 1 << (self.config.address_bits - self.page_shift)
        store = Store(0, True)
        store.committed.add(0, n_pages)
        space.background = Region("flat memory", store, 0, n_pages, ALL_RIGHTS)
        space.background.space_index = space.index
        store.regions.append(space.background)
        for number, frame in preset.items():
            self._load_preset(frame)
            self.map(
                space, Region("a preset page", self.presets, number, number + 1, ALL_RIGHTS, frame)
            )
            self.enter(space, number)

    def _load_preset(self, number: int) -> None:
        self.presets.committed.add(number, number + 1)
        page, pager = self._page(self.presets, number), self.pager
        if self.entries.cells[page + FRAME] != NO_FRAME:
            return
        full = pager.n_resident == pager.capacity or self.frames.n_free == 0
        if full and (self.presets.pages.count > pager.capacity or not pager.reclaim()):
            raise GuestError(NO_MEMORY, f"no frame is free for the preset frame {number}")
        self.frames.reserve(1)
        pager.admit(page, self.frames.take_numbered(number), 0)

    def map(self, space: AddressSpace, region: Region) -> None:
        region.space_index = space.index
        space.insert(region)
        region.store.regions.append(region)
        self._populate(region, region.store.committed.runs(), 1)

    def unmap(self, region: Region) -> None:
        self._remove_entries(region, region.first, region.end)
        self._populate(region, region.store.committed.runs(), -1)
        self.spaces[region.space_index].remove(region)
        region.store.regions.remove(region)

    def protect(self, region: Region, rights: i64) -> None:
        region.rights = rights
        if region.is_global:  # other regions may be using its entries
            self._remove_entries(region, region.first, region.end)
        numbers = self._numbers_in(region, region.first, region.end)
        self._drop_from_tlbs(region, numbers, "page.protect")
        table, cells = self.spaces[region.space_index].table, self.entries.cells
        for number in numbers:
            entry = table.entries.get(number)
            cells[entry + FLAGS] = cells[entry + FLAGS] & ~ALL_RIGHTS | rights

    def commit(self, store: Store, first: int, end: int) -> int:
        """Commit the pages that are not yet, and return how many. On NoMemory nothing changes."""
        runs = store.committed.outside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        if not store.pageable:
            self._reserve(n_pages)
        store.committed.add(first, end)
        for region in store.regions:
            self._populate(region, runs, 1)
        return n_pages

    def _reserve(self, n_pages: int) -> None:
        frames = self.frames
        while frames.n_free < n_pages <= frames.n_free + self.pager.n_resident:
            if not self.pager.reclaim():
                break
        if n_pages > frames.n_free:
            free = counted(frames.n_free, "frame")
            raise GuestError(NO_MEMORY, f"{counted(n_pages, 'page')} needed, {free} free")
        frames.reserve(n_pages)

    def decommit(self, store: Store, first: int, end: int) -> int:
        """Free the committed pages and lose their bytes. Returns how many there were."""
        runs = store.committed.inside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        for region in store.regions:
            self._remove_entries(region, first - region.to_store, end - region.to_store)
            self._populate(region, runs, -1)
        for index in store.pages.unsorted_keys_in(first, end):
            self._free_page(store, index)
        if not store.pageable:
            self.frames.reserve(-n_pages)
        store.committed.remove(first, end)
        n_bytes = (end - first) << self.page_shift
        store.content.fill(first << self.page_shift, n_bytes, store.content.blank)
        return n_pages

    def enter(self, space: AddressSpace, number: i64) -> i64:
        """Put a page's entry in the table on its first touch. NULL if none is committed there."""
        region = space.committed_region(number)
        if region is None:
            return NULL
        page = self._page(region.store, region.page_index(number))
        return attach(self.entries, space.table, region, number, page)

    def _page(self, store: Store, index: i64) -> i64:
        page = store.pages.get(index)
        if page != ABSENT:
            return page
        page = self.entries.add_page(PAGEABLE * store.pageable | ON_DISK * store.on_disk)
        store.pages.put(index, page)
        if not store.pageable:
            frame = self.frames.take(store.order)
            self.frames.pages[frame] = page
            self.entries.cells[page + FRAME] = frame
        return page

    def _free_page(self, store: Store, index: i64) -> None:
        page = store.pages.get(index)
        store.pages.remove(index)
        if store.pageable:
            self.pager.discard(page)
        else:
            self.frames.vacate(self.entries.cells[page + FRAME], store.order)
        self.entries.free(page)

    def _populate(self, region: Region, store_runs: list[tuple[int, int]], change: int) -> None:
        if not region.store.pageable:
            table = self.spaces[region.space_index].table
            for first, end in store_runs:
                low = max(first - region.to_store, region.first)
                high = min(end - region.to_store, region.end)
                table.populate(low, high, change, region.store.order)

    def _numbers_in(self, region: Region, first: int, end: int) -> list[int]:
        """The region's pages, in a range, that have entries."""
        space = self.spaces[region.space_index]
        first, end = max(first, region.first), min(end, region.end)
        numbers = space.table.entries.unsorted_keys_in(first, end)
        if region is space.background and space.regions:
            return [number for number in numbers if space.region_at(number) is region]
        return numbers

    def _drop_from_tlbs(self, region: Region, numbers: list[int], event: str) -> None:
        if not numbers:
            return
        space, order = self.spaces[region.space_index], region.store.order
        fields = {
            "process": space.name,
            "region": region.name,
            "address": hex(min(numbers) >> order << order + self.page_shift),
            "end": hex((max(numbers) >> order) + 1 << order + self.page_shift),
            "entries": len({number >> order for number in numbers}) if order else len(numbers),
        }
        seq = self.log.emit(event, fields)
        for number in numbers:
            self.tlbs.drop(self.entries.cells, space.table.entries.get(number), seq)
        self.tlbs.shoot_down(seq)

    def _remove_entries(self, region: Region, first: int, end: int) -> None:
        table = self.spaces[region.space_index].table
        numbers = self._numbers_in(region, first, end)
        self._drop_from_tlbs(region, numbers, "page.unmap")
        for number in numbers:
            detach(self.entries, table, region, number)

    def metrics(self) -> dict[str, int]:
        found: dict[str, int] = {
            "memory.peak_bytes": self.usage.peak_bytes,
            "memory.page_table_bytes": self.usage.peak_table_bytes,
            "paging.evictions": self.pager.n_evictions,
            "paging.writebacks": self.pager.n_writebacks,
            "paging.page_ins": self.pager.n_page_ins,
            "paging.soft_faults": self.pager.n_soft_faults,
            "paging.swap_bytes": int(self.pager.swap.peak_held) * self.page_size,
            "walk.cache_hits": 0,
            "tlb.shootdowns": self.tlbs.n_shootdowns,
        }
        for core in self.tlbs.cores:
            if core.walk_cache is not None:
                found["walk.cache_hits"] += int(core.walk_cache.n_hits)
            for tlb in core.all:
                name = tlb.name + ".flushes"
                found[name] = found.get(name, 0) + tlb.n_flushes
        return found
