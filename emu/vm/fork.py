# compiled
"""Copy an address space, sharing its pages until one side writes them."""

from emu.vm.memory import VirtualMemory
from emu.vm.mmap import charge
from emu.vm.physical.pages import OWNED
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import COPY_ON_WRITE


def fork(vm: VirtualMemory, parent: AddressSpace, child: AddressSpace) -> None:
    """Fill the empty `child`. Each private page becomes copy-on-write in both."""
    ptes, table = vm.ptes, parent.table.ptes
    touched = table.all_keys()
    private = [n for n in touched if vm.pages.flags(ptes.page(table.get(n))) & OWNED == 0]
    entries = dict.fromkeys([table.get(number) for number in private])
    n_pages = sum(1 << int(ptes.order(pte)) for pte in entries)
    fields = {"process": parent.name, "child": child.name, "pages": n_pages}
    seq = parent.forked_by = child.forked_by = vm.log.emit("process.fork", fields)
    _copy_regions(vm, parent, child)
    for pte in entries:
        vm.tlbs.invalidate(pte, ptes.page(pte), seq)
        ptes.change(pte, 0, COPY_ON_WRITE)
    vm.tlbs.shoot_down(seq)
    # As in Linux, a region with no private page is left for the child to fault in.
    regions = {parent.region_at(number) for number in private}
    inherited = [number for number in touched if parent.region_at(number) in regions]
    for number in inherited:
        pte = table.get(number)
        vm.mappings.attach(child, number, ptes.page(pte), ptes.flags(pte))
    charge(vm, vm.mappings.count_entries(child, inherited))


def _copy_regions(vm: VirtualMemory, parent: AddressSpace, child: AddressSpace) -> None:
    for region in parent.regions:
        twin = region.part(region.first, region.end)
        if region.backing is parent.private:
            twin.backing = child.private
        vm.map(child, twin)
    child.private.content = parent.private.content.clone()
    for first, end in parent.copied.runs():
        child.copied.add(first, end)
    child.heap_start, child.program_break = parent.heap_start, parent.program_break
