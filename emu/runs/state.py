"""The state of a machine, as plain data."""

from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.vm.access import rights_name
from emu.vm.memory import VirtualMemory
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.physical.pages import NO_FRAME, NO_PAGE
from emu.vm.tables.ptes import NO_PTE


def describe(kernel: Kernel) -> Record:
    vm = kernel.vm
    ptes = [s.table.ptes.get(n) for s in vm.spaces.values() for n in s.table.ptes.all_keys()]
    return {
        "seq": kernel.log.seq,
        "cycle": kernel.scheduler.now(),
        "tlb": [
            {"core": core, "level": name, "set": tlb.sets[slot], **_where(vm, pte)}
            for core, tlbs in enumerate(vm.tlbs.cores)
            for name, tlb in tlbs.items()
            for slot, pte in enumerate(tlb.holders)
            if pte != NO_PTE
        ],
        "pages": [_entry(vm, pte) for pte in dict.fromkeys(ptes)],
        "frames": [
            _where(vm, pte)
            for page in vm.frames.pages
            if page != NO_PAGE and (pte := vm.pages.first_pte(page)) != NO_PTE
        ],
    }


def _where(vm: VirtualMemory, pte: int) -> Record:
    frame = vm.pages.frame(vm.ptes.page(pte))
    number = None if frame == NO_FRAME else vm.frames.numbers[frame]
    return {"process": vm.ptes.process(pte), "page": hex(vm.ptes.numbers[pte]), "frame": number}


def _entry(vm: VirtualMemory, pte: int) -> Record:
    frame = vm.pages.frame(vm.ptes.page(pte))
    bits = 0 if frame == NO_FRAME else vm.frames.bits[frame]
    return _where(vm, pte) | {
        "valid": vm.faults.is_usable(pte),
        "referenced": bits & REFERENCED != 0,
        "dirty": bits & DIRTY != 0,
        "protection": rights_name(vm.ptes.protection(pte)),
    }
