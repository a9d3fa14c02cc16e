"""The page tables' entries, and the frames in the replacement policy's order."""

from collections.abc import Sequence
from heapq import nsmallest
from itertools import compress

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
    vm, spaces = kernel.vm, list(kernel.vm.spaces.values())
    middle = next((i for i, space in enumerate(spaces) if space.name == window.process), 0)
    kept = window.cut("page tables", spaces, middle)
    return {"pages": [_entry(vm, space, key) for space in kept for key in _keys(vm, space, window)]}


def _keys(vm: VirtualMemory, space: AddressSpace, window: Window) -> Sequence[int]:
    """One for each entry that is kept, in order."""
    ptes = space.table.ptes
    wanted = window.address >> vm.page_shift if space.name == window.process else 0
    # Speed: where every page nearby is in use, the rest of a large table need not be read.
    first = window.start(wanted)
    if (
        not vm.frames.orders
        and len(keys := ptes.keys_in(first, first + window.rows)) == window.rows
    ):
        window.leave_out("pages", ptes.count - len(keys))
        return keys
    keys = ptes.all_keys()
    if vm.frames.orders:  # a large page has a key for each part of it that was touched
        keys = list({ptes.get(key): key for key in keys}.values())
    return window.around("pages", keys, wanted, int)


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
    held = list(vm.frames.pages)
    ordered = policy.describe_order()[: window.rows]
    listed = [frame for frame in dict.fromkeys(ordered) if held[frame] != NO_PAGE]
    if len(listed) < window.rows:
        others = set(compress(range(len(held)), held)).difference(listed)
        listed += nsmallest(window.rows - len(listed), others, key=list(numbers).__getitem__)
    window.leave_out("frames", len(held) - held.count(NO_PAGE) - len(listed))
    about = None
    if vm.demand_paged:
        about = {
            "name": kernel.config.paging.policy.name,
            "order": policy.order_summary if ordered else "by number",
            "hands": {name: numbers[at] for name, at in policy.describe_hands().items()},
            "capacity": vm.replacement.residents.capacity,
        }
    return {"frames": [_frame(vm, each) for each in listed], "policy": about}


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
