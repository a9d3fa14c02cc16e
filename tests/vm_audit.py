"""Check that TLBs, page tables, frames and swap agree."""

from emu.base.errors import InvariantError
from emu.vm.access import ALL_RIGHTS, WRITE
from emu.vm.hardware.tlb import EMPTY, Tlb
from emu.vm.memory import VirtualMemory
from emu.vm.physical.pages import NO_FRAME, NO_PAGE, OWNED, PAGEABLE, SHARED, WRITTEN
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import FRAME_SHIFT, NO_PTE, VALID


def audit(vm: VirtualMemory) -> None:
    for tlb in vm.tlbs.all:
        _audit_tlb(vm, tlb)
    for space in vm.spaces.values():
        for number in space.table.ptes.all_keys():
            _audit_entry(vm, space, number)
    _audit_pages(vm)
    _audit_frames(vm)


def _audit_tlb(vm: VirtualMemory, tlb: Tlb) -> None:
    held = {pte: slot for slot, pte in enumerate(tlb.holders) if pte != EMPTY}
    for pte, slot in held.items():
        word, own_number = vm.ptes.words[pte], vm.ptes.numbers[pte] >> vm.ptes.order(pte)
        if not word & VALID or (tlb.sets[slot], tlb.slots[pte]) != (tlb.set_of(own_number), slot):
            raise InvariantError(f"{tlb.name} slot {slot} is stale")
    if sum(map(tlb.holds, range(vm.ptes.n_made))) != len(held):
        raise InvariantError(f"{tlb.name} claims an entry that is in none of its slots")


def _audit_entry(vm: VirtualMemory, space: AddressSpace, number: int) -> None:
    pte, region = space.table.ptes.get(number), space.committed_region(number)
    page, word, name = vm.ptes.page(pte), vm.ptes.words[pte], f"page {number:#x} of {space.name}"
    if region is None or pte not in vm.ptes.of_page(page):
        raise InvariantError(f"{name} has an entry that nothing accounts for")
    if vm.pages.flags(page) & OWNED:
        is_own, is_private = region.backing.pages.get(region.page_index(number)) == page, False
        must_copy = region.copies_on_write
    else:
        is_own = is_private = region.backing is space.private or region.copies_on_write
        must_copy = is_private and bool(vm.pages.flags(page) & SHARED)
    if not is_own:
        raise InvariantError(f"{name} is mapped, but not owned")
    if vm.ptes.protection(pte) != region.rights or word & ALL_RIGHTS & ~region.rights:
        raise InvariantError(f"{name} has stale rights")
    if must_copy and word & WRITE:
        raise InvariantError(f"{name} can be written, though others see it")
    if word & VALID and vm.pages.frame(page) != word >> FRAME_SHIFT:
        raise InvariantError(f"{name} has lost its frame")


def _audit_pages(vm: VirtualMemory) -> None:
    n_resident = n_swapped = 0
    for page in vm.pages.all():
        frame, flags = vm.pages.frame(page), vm.pages.flags(page)
        if not flags & OWNED and vm.pages.first_pte(page) == NO_PTE:
            raise InvariantError(f"page {page} belongs to nothing")
        if frame == NO_FRAME:
            n_swapped += flags & WRITTEN != 0
        elif vm.frames.pages[frame] != page:
            raise InvariantError(f"frame {frame} holds two pages")
        elif flags & PAGEABLE:
            n_resident += 1 << vm.pages.order(page)
    residents, swap = vm.replacement.residents, vm.pager.swap
    if not n_resident == residents.count <= residents.capacity:
        raise InvariantError(f"{n_resident} pages are resident, not {residents.count}")
    if not n_swapped == swap.n_held <= swap.capacity:
        raise InvariantError(f"{n_swapped} pages are in swap, not {swap.n_held}")


def _audit_frames(vm: VirtualMemory) -> None:
    frames, end = vm.frames, 0
    used = [(frames.numbers[n], page) for n, page in enumerate(frames.pages) if page != NO_PAGE]
    for number, page in sorted(used):
        length = 1 << vm.pages.order(page)
        if number < end or number % length or number + length > frames.total:
            raise InvariantError(f"frame number {number} is out of line, or has two pages")
        end = number + length
