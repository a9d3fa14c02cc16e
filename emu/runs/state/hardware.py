"""What the TLBs and caches hold, set by set."""

from collections.abc import Iterator

from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.runs.state.window import Window
from emu.vm.access import rights_name
from emu.vm.hardware.cache import Cache
from emu.vm.hardware.tlb import Tlb
from emu.vm.memory import VirtualMemory
from emu.vm.tables.ptes import GLOBAL


def tlbs(kernel: Kernel, window: Window) -> Record:
    vm, rows, levels = kernel.vm, list[Record](), []
    for core, own in enumerate(vm.tlbs.cores):
        for name, tlb in own.items():
            which, shape = {"core": core, "level": name}, {"sets": tlb.n_sets, "ways": tlb.n_ways}
            levels.append(which | shape | {"oldest_first": tlb.policy.takes_oldest})
            rows += (which | row for row in _entries(vm, tlb, window))
    return {"tlb": rows, "tlb_levels": levels}


def _entries(vm: VirtualMemory, tlb: Tlb, window: Window) -> Iterator[Record]:
    ptes, entries, page = vm.ptes, tlb.entries(), window.address >> vm.page_shift
    held = (i for i, (_, pte) in enumerate(entries) if ptes.numbers[pte] == page)
    in_set = (i for i, (slot, _) in enumerate(entries) if slot // tlb.n_ways >= tlb.set_of(page))
    for slot, pte in window.cut("tlb", entries, next(held, None) or next(in_set, 0)):
        number, order = ptes.numbers[pte], ptes.order(pte)
        yield {
            "set": slot // tlb.n_ways,
            "way": slot % tlb.n_ways,
            "tag": hex((number >> order) // tlb.n_sets),
            "process": ptes.process(pte),
            "page": hex(number),
            "frame": vm.frames.numbers[vm.pages.frame(ptes.page(pte))],
            "protection": rights_name(ptes.protection(pte)),
            "global": ptes.flags(pte) & GLOBAL != 0,
            "size": vm.page_size << order,
        }


def caches(kernel: Kernel, window: Window) -> Record:
    """From the top level down. The `core` of a cache that all cores share is None."""
    rows, levels, config = list[Record](), [], kernel.config.caches.levels()
    for name, level in config.items():
        for core, mmu in enumerate(kernel.vm.mmus):
            cache = mmu.translator.port.caches.levels[name]
            if core == 0 or not level.shared:
                which = {"core": None if level.shared else core, "level": name}
                shape = {"sets": level.n_sets, "ways": level.n_own_ways, "line": level.line}
                traits = {"index": level.index, "oldest_first": cache.sets.policy.takes_oldest}
                levels.append(which | shape | traits)
                rows += (which | row for row in _lines(cache, window))
    return {"caches": rows, "cache_levels": levels}


def _lines(cache: Cache, window: Window) -> Iterator[Record]:
    sets, lines = cache.sets, cache.sets.lines()
    wanted = (window.address if cache.is_virtual else window.physical) >> cache.shift
    kept = window.around("caches", lines, wanted % sets.n_sets * sets.n_ways, lambda each: each[0])
    if sets.policy.takes_oldest:
        kept = sorted(kept, key=lambda each: (each[0] // sets.n_ways, sets.stamps[each[0]]))
    for slot, line, dirty in kept:
        number = line & sets.line_mask
        tag, address = number // sets.n_sets, number << cache.shift
        yield {"set": slot // sets.n_ways, "tag": hex(tag), "address": hex(address), "dirty": dirty}
