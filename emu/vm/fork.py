# compiled
"""Copy an address space, sharing its pages until one side writes them."""

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.vm.memory import VirtualMemory
from emu.vm.mmap import charge
from emu.vm.physical.pages import OWNED
from emu.vm.spaces.region import Region
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import COPY_ON_WRITE


def fork(vm: VirtualMemory, parent: AddressSpace, child: AddressSpace) -> None:
    """Fill the empty `child`. Each private page becomes copy-on-write in both."""
    ptes, numbers = vm.ptes, vec[i64](parent.table.ptes.all_keys())
    entries = vec[i64]([parent.table.ptes.get(number) for number in numbers])
    private = vec[i64]()
    copied: set[Region | None] = set()  # as in Linux, the child faults the other regions' pages in
    n_pages: i64 = 0
    for i, pte in enumerate(entries):
        # A huge page is counted by the key of its first small one.
        if vm.pages.flags(ptes.page(pte)) & OWNED == 0 and ptes.numbers[pte] == numbers[i]:
            private = append(private, pte)
            n_pages += 1 << ptes.order(pte)
            copied.add(parent.region_at(numbers[i]))
    fields = {"process": parent.name, "child": child.name, "pages": n_pages}
    seq = vm.log.emit("process.fork", fields)
    parent.forked_by = child.forked_by = child.made_by = seq
    _copy_regions(vm, parent, child)
    for pte in private:
        vm.tlbs.invalidate(pte, ptes.page(pte), seq)
        ptes.change(pte, 0, COPY_ON_WRITE)
    vm.tlbs.shoot_down(seq)
    n_entries = 0
    for i, pte in enumerate(entries):
        if parent.region_at(numbers[i]) in copied:
            vm.mappings.attach(child, numbers[i], ptes.page(pte), ptes.flags(pte))
            n_entries += ptes.numbers[pte] == numbers[i]
    charge(vm, n_entries)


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
