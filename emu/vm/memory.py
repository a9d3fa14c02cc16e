# compiled
"""The machine's virtual memory: the one place where mappings and commitments change."""

from typing import final

from mypy_extensions import i64

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.base.events import EventLog
from emu.base.units import counted
from emu.config.schema import Config
from emu.vm.backlog import ALL_RIGHTS
from emu.vm.frames import Frames
from emu.vm.page_table import PageTable, Usage
from emu.vm.pager import Pager
from emu.vm.pages import NO_FRAME, Entry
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
        self.pager = Pager(config, self.frames, self.tlbs, log, seed)
        self.demand_paged = self.pager.policy is not None
        self.spaces: dict[int, AddressSpace] = {}
        self.n_spaces_made = 0
        self.entries: list[Entry] = []
        self.unused_indexes: list[int] = []
        self.presets = Store(0, True)  # by physical frame number

    def create_space(self, name: str) -> AddressSpace:
        table = PageTable(self.config.index_bits, self.config.word_size, self.usage)
        space = AddressSpace(self.n_spaces_made, name, self.page_shift, table)
        self.spaces[space.index] = space
        self.n_spaces_made += 1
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
            page = self.presets.page(frame)
            if page.frame == NO_FRAME:
                self._claim_preset(frame)
                self.pager.admit(page, 0)
            self.map(
                space, Region("a preset page", self.presets, number, number + 1, ALL_RIGHTS, frame)
            )
            self.enter(space, number)

    def _claim_preset(self, frame: int) -> None:
        if not self.pager.has_room():
            raise GuestError(NO_MEMORY, f"no frame is free for the preset frame {frame}")
        self.presets.committed.add(frame, frame + 1)
        self.frames.reserve(1)
        self.frames.add_numbered(frame)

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
        entries = self._entries_in(region, region.first, region.end)
        self._drop_from_tlbs(region, entries, "page.protect")
        for entry in entries:
            entry.rights = rights

    def commit(self, store: Store, first: int, end: int) -> int:
        """Commit the pages that are not yet, and return how many. On NoMemory nothing changes."""
        runs = store.committed.outside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        if not store.pageable:
            if n_pages > self.frames.n_free:
                free = counted(self.frames.n_free, "frame")
                raise GuestError(NO_MEMORY, f"{counted(n_pages, 'page')} needed, {free} free")
            self.frames.reserve(n_pages)
        store.committed.add(first, end)
        for region in store.regions:
            self._populate(region, runs, 1)
        return n_pages

    def decommit(self, store: Store, first: int, end: int) -> int:
        """Free the committed pages and lose their bytes. Returns how many there were."""
        runs = store.committed.inside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        for region in store.regions:
            self._remove_entries(region, first - region.to_store, end - region.to_store)
            self._populate(region, runs, -1)
        few = end - first < len(store.pages)
        for index in range(first, end) if few else sorted(store.pages):
            if first <= index < end:
                self._free_page(store, index)
        if not store.pageable:
            self.frames.reserve(-n_pages)
        store.committed.remove(first, end)
        n_bytes = (end - first) << self.page_shift
        store.content.fill(first << self.page_shift, n_bytes, store.content.blank)
        return n_pages

    def enter(self, space: AddressSpace, number: i64) -> Entry | None:
        """Make the entry for a page on its first touch. None if no committed page is there."""
        region = space.committed_region(number)
        if region is None:
            return None
        page = region.store.page(int(number) + region.to_store)
        index = self.unused_indexes.pop() if self.unused_indexes else len(self.entries)
        entry = Entry(index, space.name, number, page, region.rights)
        if index == len(self.entries):
            self.entries.append(entry)
        self.entries[index] = entry
        self.tlbs.enrol(entry)
        space.table.entries.put(number, index)
        if page.pageable:
            space.table.populate(number, number + 1, 1)
        elif page.frame == NO_FRAME:
            self.frames.assign(page)
        return entry

    def _free_page(self, store: Store, index: int) -> None:
        page = store.pages.pop(index, None)
        if page is None or page.frame == NO_FRAME:
            return
        if page.pageable:
            self.pager.release(page)
            self.frames.reserve(-1)
        else:
            self.frames.vacate(page)

    def _populate(self, region: Region, store_runs: list[tuple[int, int]], change: int) -> None:
        if not region.store.pageable:
            table = self.spaces[region.space_index].table
            for first, end in store_runs:
                low = max(first - region.to_store, region.first)
                table.populate(low, min(end - region.to_store, region.end), change)

    def _entries_in(self, region: Region, first: int, end: int) -> list[Entry]:
        space = self.spaces[region.space_index]
        numbers = space.table.entries.keys_in(max(first, region.first), min(end, region.end))
        if region is space.background and space.regions:
            numbers = [number for number in numbers if space.region_at(number) is region]
        return [self.entries[space.table.entries.get(number)] for number in numbers]

    def _drop_from_tlbs(self, region: Region, entries: list[Entry], event: str) -> None:
        if not entries:
            return
        fields = {
            "process": entries[0].owner,
            "region": region.name,
            "address": hex(int(entries[0].number) << self.page_shift),
            "end": hex(int(entries[-1].number + 1) << self.page_shift),
            "entries": len(entries),
        }
        seq = self.log.emit(event, fields)
        for entry in entries:
            self.tlbs.drop(entry, seq)
        self.tlbs.shoot_down(seq)

    def _remove_entries(self, region: Region, first: int, end: int) -> None:
        table = self.spaces[region.space_index].table
        entries = self._entries_in(region, first, end)
        self._drop_from_tlbs(region, entries, "page.unmap")
        for entry in entries:
            table.entries.remove(entry.number)
            if entry.page.pageable:
                table.populate(entry.number, entry.number + 1, -1)
            entry.page.forget(entry)
            entry.valid = False
            entry.rights = 0
            self.unused_indexes.append(entry.index)

    def metrics(self) -> dict[str, int]:
        found: dict[str, int] = {
            "memory.peak_bytes": self.usage.peak_bytes,
            "memory.page_table_bytes": self.usage.peak_table_bytes,
            "paging.evictions": self.pager.n_evictions,
            "paging.writebacks": self.pager.n_writebacks,
            "paging.page_ins": self.pager.n_page_ins,
            "tlb.shootdowns": self.tlbs.n_shootdowns,
        }
        for core in self.tlbs.cores:
            for tlb in core.all:
                name = tlb.name + ".flushes"
                found[name] = found.get(name, 0) + tlb.n_flushes
        return found
