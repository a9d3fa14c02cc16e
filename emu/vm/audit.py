"""Check that TLBs, page tables, frames and swap agree. Tests call it; a run does not."""

from emu.base.errors import InvariantError
from emu.vm import entries as e
from emu.vm.access import ALL_RIGHTS
from emu.vm.memory import VirtualMemory
from emu.vm.space import AddressSpace
from emu.vm.tlb import Tlb


def audit(vm: VirtualMemory) -> None:
    for tlb in vm.tlbs.all:
        _audit_tlb(vm, tlb)
    for space in vm.spaces.values():
        for number in space.table.entries.keys_in(0, 1 << 62):
            _audit_entry(vm, space, number)
    _audit_frames(vm)


def _audit_tlb(vm: VirtualMemory, tlb: Tlb) -> None:
    cells = vm.entries.cells
    for slot, entry in enumerate(tlb.holders):
        if entry == e.NULL:
            continue
        true = (tlb.set_of(cells[entry + e.NUMBER]), cells[entry + tlb.place])
        if not cells[entry + e.LINE] or (tlb.sets[slot], slot) != true:
            raise InvariantError(f"{tlb.name} slot {slot} is stale")


def _audit_entry(vm: VirtualMemory, space: AddressSpace, number: int) -> None:
    cells, entry = vm.entries.cells, space.table.entries.get(number)
    page, line = cells[entry + e.PAGE], cells[entry + e.LINE]
    name = f"page {number:#x} of {space.name}"
    region = space.committed_region(number)
    if region is None or region.store.pages.get(region.page_index(number)) != page:
        raise InvariantError(f"{name} is mapped, but not owned")
    rights = (line or cells[entry + e.FLAGS]) & ALL_RIGHTS
    if not rights == cells[entry + e.FLAGS] & ALL_RIGHTS == region.rights:
        raise InvariantError(f"{name} has stale rights")
    if line and vm.frames.pages[line >> e.FRAME_SHIFT] != page:
        raise InvariantError(f"{name} has lost its frame")
    for tlb in vm.tlbs.all:
        slot = cells[entry + tlb.place]
        if slot >= 0 and tlb.holders[slot] != entry:
            raise InvariantError(f"{name} is not in {tlb.name} slot {slot}")


def _audit_frames(vm: VirtualMemory) -> None:
    cells, pager = vm.entries.cells, vm.pager
    n_resident = n_swapped = 0
    for page in range(0, len(cells), len(vm.entries.blank)):
        frame, flags = cells[page + e.FRAME], cells[page + e.FLAGS]
        if frame == e.NO_FRAME:
            n_swapped += flags & e.WRITTEN != 0
        elif vm.frames.pages[frame] == page:
            n_resident += flags & e.PAGEABLE != 0
        else:
            raise InvariantError(f"frame {frame} holds two pages")
    if not n_resident == pager.n_resident <= pager.capacity:
        raise InvariantError(f"{n_resident} pages are resident, not {pager.n_resident}")
    if not n_swapped == pager.swap.n_held <= pager.swap.capacity:
        raise InvariantError(f"{n_swapped} pages are in swap, not {pager.swap.n_held}")
    if len(set(vm.frames.numbers)) != len(vm.frames.numbers):
        raise InvariantError("two frames have one physical number")
