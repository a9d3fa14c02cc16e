"""The page tables' entries, and the frames in the replacement policy's order."""

from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.runs.state.window import Window
from emu.vm.access import rights_name
from emu.vm.memory import VirtualMemory
from emu.vm.physical.pages import HIDDEN, NO_FRAME, NO_PAGE, ON_DISK, PAGEABLE
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import COPY_ON_WRITE, NO_PTE


def pages(kernel: Kernel, window: Window) -> Record:
    """A page has an entry once it has been touched, or preset."""
    vm, keys, middle = kernel.vm, list[tuple[AddressSpace, int]](), 0
    for space in vm.spaces.values():
        numbers = _first_pages(vm, space)
        if space.name == window.process:
            wanted = window.address >> vm.page_shift
            middle = len(keys) + sum(number < wanted for number in numbers)
        keys += [(space, number) for number in numbers]
    return {"pages": [_entry(vm, *key) for key in window.cut("pages", keys, middle)]}


def _first_pages(vm: VirtualMemory, space: AddressSpace) -> list[int]:
    """One key for each entry, in order. A large page has a key for each part that was touched."""
    keys = space.table.ptes.all_keys()
    if not vm.frames.orders:
        return keys
    return list({space.table.ptes.get(key): key for key in keys}.values())


def _entry(vm: VirtualMemory, space: AddressSpace, key: int) -> Record:
    ptes, residents = vm.ptes, vm.replacement.residents
    pte = space.table.ptes.get(key)
    frame, region = vm.pages.frame(ptes.page(pte)), space.region_at(key)
    resident = frame != NO_FRAME
    return {
        "process": space.name,
        "page": hex(ptes.numbers[pte]),
        "valid": vm.faults.is_usable(pte),
        "frame": vm.frames.numbers[frame] if resident else None,
        "referenced": resident and residents.referenced(frame),
        "dirty": resident and residents.dirty(frame),
        "protection": rights_name(ptes.protection(pte)),
        "copy_on_write": ptes.flags(pte) & COPY_ON_WRITE != 0,
        "size": vm.page_size << ptes.order(pte),
        "where": _where(vm, ptes.page(pte)),
        "region": region and region.name,
    }


def _where(vm: VirtualMemory, page: int) -> str:
    flags, frame = vm.pages.flags(page), vm.pages.frame(page)
    if frame == NO_FRAME:
        return "on disk" if flags & ON_DISK else "not loaded"
    if vm.frames.ready_at[frame] > vm.log.clock.now:
        return "in transit"
    return "hidden" if flags & HIDDEN else "in memory"


def frames(kernel: Kernel, window: Window) -> Record:
    """Those that the policy gives no order for follow the others, by number."""
    vm, policy = kernel.vm, kernel.vm.replacement.policy
    numbers = vm.frames.numbers
    used = {frame for frame, page in enumerate(vm.frames.pages) if page != NO_PAGE}
    ordered = [frame for frame in dict.fromkeys(policy.describe_order()) if frame in used]
    listed = ordered + sorted(used.difference(ordered), key=lambda frame: numbers[frame])
    about = None
    if vm.demand_paged:
        about = {
            "name": kernel.config.paging.policy.name,
            "order": policy.order_summary if ordered else "by number",
            "hands": {name: numbers[at] for name, at in policy.describe_hands().items()},
            "capacity": vm.replacement.residents.capacity,
        }
    return {"frames": [_frame(vm, each) for each in window.cut("frames", listed)], "policy": about}


def _frame(vm: VirtualMemory, frame: int) -> Record:
    """A page that several processes map is named as the first of them has it."""
    page, residents = vm.frames.pages[frame], vm.replacement.residents
    pte = vm.pages.first_pte(page)
    pageable = vm.demand_paged and vm.pages.flags(page) & PAGEABLE != 0
    return {
        "frame": vm.frames.numbers[frame],
        "process": None if pte == NO_PTE else vm.ptes.process(pte),
        "page": None if pte == NO_PTE else hex(vm.ptes.numbers[pte]),
        "referenced": residents.referenced(frame),
        "dirty": residents.dirty(frame),
        "pageable": pageable,
        "counters": vm.replacement.policy.describe_frame(frame) if pageable else {},
    }
