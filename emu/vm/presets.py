"""What a flat or mapped process starts with: its memory, its page table and its TLB entries."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from emu.base.codes import NO_MEMORY
from emu.base.errors import GuestError
from emu.vm.access import ALL_RIGHTS
from emu.vm.memory import VirtualMemory
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.physical.pages import NO_FRAME, ON_DISK
from emu.vm.spaces.region import PRIVATE, Region
from emu.vm.spaces.space import AddressSpace


class PresetPage(NamedTuple):
    frame: int | None  # without one, it starts on the disk
    rights: int = ALL_RIGHTS
    dirty: bool = False
    referenced: bool = False


def keep_frames(vm: VirtualMemory, presets: Iterable[PresetPage]) -> None:
    """Give this every preset of the run, before it starts. Pages that name one frame share it."""
    uses = Counter(each.frame for each in presets if each.frame is not None)
    vm.frames.preset.update(uses)
    vm.shared_presets = {frame for frame, n in uses.items() if n > 1}


def make_flat(vm: VirtualMemory, space: AddressSpace) -> None:
    """Make every address memory that appears on first touch."""
    region = Region(space.private, 0, space.n_pages, ALL_RIGHTS)
    region.name = "flat memory"
    vm.map(space, region)


def load_presets(vm: VirtualMemory, space: AddressSpace, presets: dict[int, PresetPage]) -> None:
    """Raises NoMemory if they cannot all be resident."""
    if len({each.frame for each in presets.values()} - {None}) > vm.replacement.residents.capacity:
        raise GuestError(NO_MEMORY, "there are more preset frames than paging.frames allows")
    for number, preset in presets.items():
        for flat in space.carve(number, number + 1):
            vm.unmap(flat)
        if preset.frame in vm.shared_presets:
            region = Region(vm.presets, number, number + 1, preset.rights, preset.frame)
            vm.presets.committed.add(preset.frame, preset.frame + 1)
            page = vm.faults.page_of(vm.presets, preset.frame)
        else:
            region = Region(space.private, number, number + 1, preset.rights, number)
            page = vm.pages.add(PRIVATE | ON_DISK * (preset.frame is None), 0)
        region.name = vm.presets.name
        vm.map(space, region)
        vm.mappings.attach(space, number, page, vm.mappings.flags_for(space, region, 0))
        space.merge(number, number + 1)
        if preset.frame is not None:
            _load(vm, page, preset.frame, DIRTY * preset.dirty | REFERENCED * preset.referenced)


def load_tlbs(vm: VirtualMemory, space: AddressSpace, numbers: list[int]) -> None:
    """Put resident pages in the TLBs of every core, the first as the oldest."""
    for number in numbers:
        pte = space.table.ptes.get(number)
        if vm.faults.validate(pte):
            for tlb in vm.tlbs.all:
                tlb.fill(pte, number, 0)


def _load(vm: VirtualMemory, page: int, number: int, bits: int) -> None:
    if vm.pages.frame(page) == NO_FRAME:
        if not (vm.pager.has_room(1) or vm.pager.reclaim()):
            raise GuestError(NO_MEMORY, f"no frame is free for the preset frame {number}")
        vm.frames.reserve(1)
        vm.pager.admit(page, vm.frames.take_numbered(number), bits)
    vm.frames.bits[vm.pages.frame(page)] |= bits  # a policy may clear one as a page arrives
