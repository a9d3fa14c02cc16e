# compiled
"""The machine's virtual memory, put together: the one place where its parts are wired."""

from typing import final

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.base.events import EventLog
from emu.base.rng import Rng
from emu.base.units import counted
from emu.config.schema import Config
from emu.vm.hardware.hierarchy import build_ports
from emu.vm.hardware.mmu import Mmu
from emu.vm.hardware.tlb_system import TlbSystem
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.paging.huge_pages import HugePages
from emu.vm.paging.mappings import Mappings
from emu.vm.paging.pager import Pager
from emu.vm.physical.frames import Frames
from emu.vm.physical.pages import Pages
from emu.vm.physical.usage import MemoryUsage
from emu.vm.policy import Residents
from emu.vm.replacement import Replacement
from emu.vm.shortcuts.chooser import ShortcutChooser
from emu.vm.spaces.region import ANONYMOUS, MemoryObject, Region
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.page_table import PageTable, TableMemory
from emu.vm.tables.ptes import Ptes


@final
class VirtualMemory:
    """Ranges are of pages, and half-open.

    A page-table entry is in use from the commit in an object that is not pageable, and from the
    first touch in one that is. Each change here that removes entries logs `page.unmap`.
    """

    def __init__(self, config: Config, log: EventLog, seed: int) -> None:
        self.config = config
        self.log = log
        self.page_shift = config.mmu.page_shift
        self.page_size = config.mmu.page_size
        self.usage = MemoryUsage()
        shuffler = Rng(seed, "frames") if config.memory.placement == "random" else None
        self.frames = Frames(config.n_frames, self.page_size, self.usage, shuffler)
        self.pages = Pages()
        self.ptes = Ptes(self.pages, self.frames)
        self.table_memory = TableMemory(min(config.memory.ram, 1 << 60), self.usage)
        self.tlbs = TlbSystem(config.mmu, config.cpu.cores, self.ptes, log, seed)
        capacity = config.paging.frames or config.n_frames
        residents = Residents(self.frames, self.pages, capacity, log, Rng(seed, "pager"))
        self.replacement = Replacement(residents)
        self.pager = Pager(config, self.tlbs, self.replacement)
        self.demand_paged = config.paging.policy.kind is not None
        if self.demand_paged:
            self.replacement.adopt(config.paging.policy.create(residents))
        self.mappings = Mappings(self.pager)
        self.spaces = self.mappings.spaces
        self.regions_found: list[Region | None] = []  # see AddressSpace
        self.huge_pages = HugePages(config, self.mappings)
        ports = build_ports(config, self.ptes, log, seed)
        self.faults = FaultDispatcher(config, self.huge_pages, ports)
        self.mmus: list[Mmu] = []
        for tlbs, port in zip(self.tlbs.cores, ports, strict=True):
            translator = Translator(config.mmu, tlbs, port, self.faults, self.replacement)
            shortcut = ShortcutChooser(translator, self.faults)
            self.mmus.append(Mmu(translator, shortcut, config.mmu.flush_cycles))
        self.files: dict[str, MemoryObject] = {}  # with their page cache, by name
        self.presets = MemoryObject("a preset page", ANONYMOUS)  # those shared, by frame number
        self.presets.is_transient = True
        self.shared_presets: set[int] = set()

    def create_space(self, name: str) -> AddressSpace:
        mmu = self.config.mmu
        table = PageTable(mmu.index_bits, mmu.word_size, self.table_memory)
        index = len(self.ptes.space_names)
        space = AddressSpace(index, name, self.page_shift, table, self.ptes, self.regions_found)
        self.spaces[space.index] = space
        self.ptes.space_names.append(name)
        return space

    def destroy_space(self, space: AddressSpace) -> None:
        for region in space.regions[::-1]:
            self.unmap(region)
        space.release()
        del self.spaces[space.index]

    def map(self, space: AddressSpace, region: Region) -> None:
        """Its pages must be in no other region."""
        space.insert(region)
        self._populate(region, region.backing.committed.runs(), 1)

    def unmap(self, region: Region) -> int:
        """Returns how many entries that removed."""
        backing, space = region.backing, self.spaces[region.space_index]
        n_entries = self.mappings.remove(region, region.first, region.end)
        self._populate(region, backing.committed.runs(), -1)
        space.remove(region)
        if backing.is_transient and not backing.regions:
            for first, end in backing.committed.runs():
                self.decommit(backing, first, end)
        return n_entries

    def commit(self, backing: MemoryObject, first: int, end: int) -> int:
        """Commit the pages that are not yet, and return how many. On NoMemory nothing changes."""
        runs = backing.committed.outside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        if not backing.pageable:
            self._reserve(n_pages)
        backing.committed.add(first, end)
        for region in backing.regions:
            self._populate(region, runs, 1)
        return n_pages

    def decommit(self, backing: MemoryObject, first: int, end: int) -> int:
        """Free the committed pages and lose their bytes. Returns how many there were."""
        runs = backing.committed.inside(first, end)
        n_pages = sum(stop - start for start, stop in runs)
        for region in backing.regions:
            self.mappings.remove(region, first - region.to_index, end - region.to_index)
            self._populate(region, runs, -1)
        for index in backing.pages.unsorted_keys_in(first, end):
            self.pager.free(backing.pages.get(index))
            backing.pages.remove(index)
        if not backing.pageable:
            self.frames.reserve(-n_pages)
        backing.committed.remove(first, end)
        n_bytes = (end - first) << self.page_shift
        backing.content.fill(first << self.page_shift, n_bytes, backing.content.blank)
        return n_pages

    def drop_files(self) -> None:
        """Empty the page cache, once no process is left to use it."""
        for file in self.files.values():
            for first, end in file.committed.runs():
                self.decommit(file, first, end)

    def metrics(self) -> dict[str, int]:
        return {
            "memory.peak_bytes": self.usage.peak_bytes,
            "memory.page_table_bytes": self.usage.peak_table_bytes,
            "paging.swap_bytes": int(self.pager.swap.peak_held) * self.page_size,
        }

    def _reserve(self, n_pages: int) -> None:
        frames = self.frames
        while frames.n_free < n_pages <= frames.n_free + self.replacement.residents.count:
            if not self.pager.reclaim():
                break
        if n_pages > frames.n_free:
            free = counted(frames.n_free, "frame")
            raise GuestError(NO_MEMORY, f"{counted(n_pages, 'page')} needed, {free} free")
        frames.reserve(n_pages)

    def _populate(self, region: Region, runs: list[tuple[int, int]], change: int) -> None:
        """`runs` are of indexes in the region's backing."""
        if not region.backing.pageable:
            table = self.spaces[region.space_index].table
            for first, end in runs:
                low = max(first - region.to_index, region.first)
                high = min(end - region.to_index, region.end)
                table.populate(low, high, change, region.backing.order)
