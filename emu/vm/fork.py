# compiled
"""Copy an address space, sharing its pages until one side writes them."""

from emu.vm.memory import VirtualMemory
from emu.vm.mmap import charge
from emu.vm.physical.pages import OWNED
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import COPY_ON_WRITE


def fork(vm: VirtualMemory, parent: AddressSpace, child: AddressSpace) -> None:
    """Fill the empty `child`. As in Linux, it gets entries only for the private pages."""
    ptes, table = vm.ptes, parent.table.ptes
    numbers = [n for n in table.all_keys() if vm.pages.flags(ptes.page(table.get(n))) & OWNED == 0]
    n_pages = sum(1 << int(ptes.order(pte)) for pte in {table.get(n) for n in numbers})
    fields = {"process": parent.name, "child": child.name, "pages": n_pages}
    parent.forked_by = child.forked_by = vm.log.emit("process.fork", fields)
    for region in parent.regions:
        twin = region.part(region.first, region.end)
        if region.backing is parent.private:
            twin.backing = child.private
        vm.map(child, twin)
    child.private.content = parent.private.content.clone()
    for first, end in parent.copied.runs():
        child.copied.add(first, end)
    child.heap_start, child.program_break = parent.heap_start, parent.program_break
    for number in numbers:
        pte = table.get(number)
        page = ptes.page(pte)
        vm.tlbs.invalidate(pte, page, parent.forked_by)
        ptes.change(pte, 0, COPY_ON_WRITE)
        vm.mappings.attach(child, number, page, ptes.flags(pte))
    vm.tlbs.shoot_down(parent.forked_by)
    charge(vm, len(numbers))
