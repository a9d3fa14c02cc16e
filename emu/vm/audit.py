"""Check that TLBs, page tables and frames agree. Tests call it; a run does not."""

from emu.base.errors import InvariantError
from emu.vm.backlog import ALL_RIGHTS
from emu.vm.memory import VirtualMemory
from emu.vm.tlb import EMPTY, FRAME_SHIFT, Tlb


def audit(vm: VirtualMemory) -> None:
    for core in vm.tlbs.cores:
        for tlb in core.all:
            _audit_tlb(vm, tlb)
    for space in vm.spaces.values():
        for number in space.table.entries.keys_in(0, 1 << 62):
            entry = vm.entries[space.table.entries.get(number)]
            region = space.committed_region(number)
            if region is None or region.store.pages.get(number + region.to_store) is not entry.page:
                raise InvariantError(f"{space.name} maps page {number:#x}, which it does not own")
            if entry.rights != region.rights:
                raise InvariantError(f"page {number:#x} of {space.name} has stale rights")
            if entry.valid and vm.frames.pages[entry.page.frame] is not entry.page:
                raise InvariantError(f"page {number:#x} of {space.name} has lost its frame")
    n_resident = sum(page is not None and page.pageable for page in vm.frames.pages)
    if n_resident != vm.pager.n_resident or n_resident > vm.pager.capacity:
        raise InvariantError(f"{n_resident} pages are resident, not {vm.pager.n_resident}")


def _audit_tlb(vm: VirtualMemory, tlb: Tlb) -> None:
    for slot, index in enumerate(tlb.holders):
        if index == EMPTY:
            continue
        entry = vm.entries[index]
        line = tlb.lines[slot]
        cached = (line >> FRAME_SHIFT, line & ALL_RIGHTS, tlb.sets[slot], slot)
        true = (entry.page.frame, entry.rights, tlb.set_of(entry.number), tlb.find(index))
        if not entry.valid or cached != true:
            raise InvariantError(f"{tlb.name} slot {slot} is stale: {cached} and not {true}")
