# compiled
"""mmap and its kin. Addresses and sizes are in bytes, and a size is rounded up to whole pages.

A call that raises GuestError has changed nothing. Each charges the acting core for the entries
that it changes.
"""

from collections.abc import Callable

from mypy_extensions import i64

from emu.base.clock import KERNEL
from emu.base.codes import ARGUMENT, NO_MEMORY, NOT_FOUND
from emu.base.errors import GuestError
from emu.base.events import Record
from emu.base.units import format_size
from emu.vm.access import READ, WRITE, rights_name
from emu.vm.memory import VirtualMemory
from emu.vm.spaces.region import ANONYMOUS, CACHED_FILE, DISK_FILE, MemoryObject, Region
from emu.vm.spaces.space import AddressSpace


def add_file(vm: VirtualMemory, name: str, size: int, cached: bool, fill: int = 0) -> MemoryObject:
    """Make a guest file. A `cached` one starts as if all its pages were in the page cache."""
    file = MemoryObject(f"file {name}", CACHED_FILE if cached else DISK_FILE, fill)
    file.committed.add(0, -(-size >> vm.page_shift))
    file.content.fill(size, -size % vm.page_size, 0)
    vm.files[name] = file
    return file


def mmap(
    vm: VirtualMemory,
    space: AddressSpace,
    at: int | None,
    size: int,
    rights: i64,
    shared: bool = False,
    file: MemoryObject | None = None,
    offset: int = 0,
) -> Region:
    """Map `at`, in place of whatever was there; or with None, the highest range that is free.

    Returns a region that describes the new mapping, which may since have been merged.
    """
    first, end = _pages(space, at or 0, size)
    index = offset >> space.page_shift
    if offset < 0 or offset != index << space.page_shift:
        raise GuestError(ARGUMENT, f"the offset {offset:#x} is not at the start of a page")
    if file is not None and not file.committed.covers(index, index + end - first):
        raise GuestError(ARGUMENT, f"{size:,} bytes from {offset:,} go past the end of {file.name}")
    if at is None:
        first = _free_range(vm, space, end)
        end += first
    if file is not None:
        region = Region(file, first, end, rights, index)
        region.copies_on_write = not shared
    elif shared:
        region = Region(MemoryObject("shared memory", ANONYMOUS), first, end, rights)
        region.backing.committed.add(0, end - first)
        region.backing.is_transient = True
    else:
        region = Region(space.private, first, end, rights, first)
    _place(vm, space, region)
    return region.part(first, end)


def munmap(vm: VirtualMemory, space: AddressSpace, at: int, size: int) -> None:
    """Some of the range must be mapped."""
    first, end = _pages(space, at, size)
    if not space.mapped.inside(first, end):
        raise GuestError(NOT_FOUND, f"nothing is mapped in the {format_size(size)} at {at:#x}")
    _log(vm, space, "region.unmap", first, end, {})
    _clear(vm, space, first, end)


def mprotect(vm: VirtualMemory, space: AddressSpace, at: int, size: int, rights: i64) -> None:
    """All of the range must be mapped."""
    first, end = _mapped_pages(space, at, size)
    _log(vm, space, "region.protect", first, end, {"protection": rights_name(rights)})
    for region in _carve(vm, space, first, end, lambda each: each.rights != rights):
        charge(vm, vm.mappings.protect(region, rights))
    space.merge(first, end)


def madvise(vm: VirtualMemory, space: AddressSpace, at: int, size: int, advice: str) -> None:
    """All of the range must be mapped. `advice` is dontneed, huge or no_huge."""
    first, end = _mapped_pages(space, at, size)
    _log(vm, space, "region.advise", first, end, {"advice": advice})
    for region in _carve(vm, space, first, end, lambda each: each.advice != advice):
        if advice == "dontneed":
            charge(vm, vm.mappings.remove(region, region.first, region.end))
            space.forget_bytes(region.first, region.end)
        else:
            region.advice = advice
    space.merge(first, end)


def mremap(
    vm: VirtualMemory, space: AddressSpace, at: int, size: int, to: int, new_size: int
) -> None:
    """Resize a mapping, and move it if `to` is not `at`. It replaces whatever is in its way."""
    first, end = _mapped_pages(space, at, size)
    target, target_end = _pages(space, to, new_size)
    if target != first and target < end and first < target_end:
        raise GuestError(ARGUMENT, f"a mapping at {at:#x} cannot move over itself, to {to:#x}")
    fields: Record = {"from": hex(at), "old_size": (end - first) << space.page_shift}
    _log(vm, space, "region.remap", target, target_end, fields)
    kept_end = min(end, first + target_end - target)
    _clear(vm, space, kept_end, end)
    if target != first:
        _clear(vm, space, target, target_end)
        for region in _carve(vm, space, first, kept_end):
            _move(vm, space, region, target - first)
    grown_from = target + kept_end - first
    last = space.region_at(grown_from - 1)
    if last is not None and grown_from < target_end:
        more = last.part(grown_from, target_end)
        more.backing.committed.add(more.first + more.to_index, more.end + more.to_index)
        _place(vm, space, more)
    space.merge(target, target_end)


def sbrk(vm: VirtualMemory, space: AddressSpace, by: int) -> int:
    """Move the program break, which ends the heap. Returns where it was."""
    old, new = space.program_break, space.program_break + by
    old_end, new_end = -(-old >> space.page_shift), -(-new >> space.page_shift)
    if new < space.heap_start:
        raise GuestError(ARGUMENT, f"the heap has {old - space.heap_start:,} bytes, not {-by:,}")
    if new_end > space.n_pages or space.mapped.inside(old_end, new_end):
        raise GuestError(NO_MEMORY, f"the {by:,} bytes above the program break are not free")
    if new_end > old_end:
        region = Region(space.private, old_end, new_end, READ | WRITE, old_end)
        region.name = "the heap"
        _place(vm, space, region)
    elif new_end < old_end:
        _log(vm, space, "region.unmap", new_end, old_end, {})
        _clear(vm, space, new_end, old_end)
    space.program_break = new
    return old


def charge(vm: VirtualMemory, n_entries: int) -> None:
    vm.log.clock.spend(KERNEL, n_entries * vm.config.paging.entry_cycles)


def _pages(space: AddressSpace, at: int, size: int) -> tuple[int, int]:
    first, end = at >> space.page_shift, -(-(at + size) >> space.page_shift)
    if size <= 0:
        raise GuestError(ARGUMENT, f"a range has at least one byte, not {size:,}")
    if at < 0 or at != first << space.page_shift:
        raise GuestError(ARGUMENT, f"the address {at:#x} is not at the start of a page")
    if end > space.n_pages:
        raise GuestError(NO_MEMORY, f"{size:,} bytes at {at:#x} do not fit the address space")
    return first, end


def _mapped_pages(space: AddressSpace, at: int, size: int) -> tuple[int, int]:
    first, end = _pages(space, at, size)
    if not space.mapped.covers(first, end):
        hole = space.mapped.outside(first, end)[0][0] << space.page_shift
        raise GuestError(NOT_FOUND, f"nothing is mapped at {hole:#x}")
    return first, end


def _free_range(vm: VirtualMemory, space: AddressSpace, n_pages: int) -> int:
    """Mappings grow down from the middle of the address space, as in Linux, then from its top."""
    step = 1 << int(vm.huge_pages.order)
    for top in (space.n_pages >> 1, space.n_pages):
        for alignment in (step if n_pages >= step else 1, 1):
            first = space.mapped.highest_gap(1, top, n_pages, alignment)
            if first is not None:
                return first
    size = format_size(n_pages << space.page_shift)
    raise GuestError(NO_MEMORY, f"the address space has no free range of {size}")


def _carve(
    vm: VirtualMemory,
    space: AddressSpace,
    first: int,
    end: int,
    will_change: Callable[[Region], bool] = lambda region: True,
) -> list[Region]:
    """The regions of a range that will change, cut at its ends as their huge pages are."""
    regions = [each for each in space.carve(first, end) if will_change(each)]
    for region in regions:
        vm.huge_pages.split_at(space, region.first)
        vm.huge_pages.split_at(space, region.end)
    return regions


def _clear(vm: VirtualMemory, space: AddressSpace, first: int, end: int) -> None:
    if first < end:
        for region in _carve(vm, space, first, end):
            charge(vm, vm.unmap(region))
            space.forget_bytes(region.first, region.end)


def _place(vm: VirtualMemory, space: AddressSpace, region: Region) -> None:
    first, end = region.first, region.end
    fields: Record = {"region": region.name, "protection": rights_name(region.rights)}
    _log(vm, space, "region.map", first, end, fields)
    _clear(vm, space, first, end)
    region.mmapped = True
    vm.map(space, region)
    space.merge(first, end)


def _move(vm: VirtualMemory, space: AddressSpace, region: Region, distance: int) -> None:
    """A huge page stays whole only if its new place is aligned."""
    moved = region.part(region.first + distance, region.end + distance)
    if region.backing is not space.private:
        moved.to_index -= distance
    vm.map(space, moved)
    ptes = space.table.ptes
    for number in ptes.keys_in(region.first, region.end):
        if distance % (1 << int(vm.ptes.order(ptes.get(number)))):
            vm.huge_pages.split(vm.ptes.page(ptes.get(number)), 0)
    for number in ptes.keys_in(region.first, region.end):
        pte = ptes.get(number)
        vm.mappings.attach(space, number + distance, vm.ptes.page(pte), vm.ptes.flags(pte))
    space.move_bytes(region.first, region.end, distance)
    charge(vm, vm.unmap(region))


def _log(
    vm: VirtualMemory, space: AddressSpace, kind: str, first: int, end: int, more: Record
) -> None:
    address, size = hex(first << space.page_shift), (end - first) << space.page_shift
    vm.log.emit(kind, {"process": space.name, "address": address, "size": size, **more})
