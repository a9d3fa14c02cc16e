# compiled
"""The `access` event: where one access went, and what it cost."""

from typing import Final

from emu.base.clock import FAULT, KERNEL, MEMORY, PARTS, TLB, WALK, Clock
from emu.base.events import Record
from emu.vm.backlog import SIZE_SHIFT, Backlog, Progress, kind_name
from emu.vm.entries import NO_FRAME
from emu.vm.memory import VirtualMemory

_PARTS: Final = [TLB, WALK, FAULT, KERNEL, MEMORY]


def start_access(progress: Progress, clock: Clock) -> None:
    progress.started_at = clock.now
    progress.account_at_start = [clock.account[part] for part in _PARTS]


def describe_access(vm: VirtualMemory, backlog: Backlog, failed: bool) -> Record:
    batch, progress, clock = backlog.batch, backlog.progress, vm.log.clock
    address: int = batch.addresses[batch.position]
    shape = batch.shapes[batch.position]
    latency = clock.now - progress.started_at
    fields: Record = {
        "address": hex(address),
        "size": shape >> SIZE_SHIFT,
        "access": kind_name(shape),
    }
    if failed:
        fields["failed"] = True
    elif progress.first_frame != NO_FRAME:
        frame = progress.first_frame
        size = vm.page_size << int(vm.entries.order(vm.entries.first_of(vm.frames.pages[frame])))
        fields["physical"] = hex((int(vm.frames.numbers[frame]) << vm.page_shift) + address % size)
        if size > vm.page_size:
            fields["page_size"] = size
    parts: dict[str, int] = {}
    waited = latency
    for i, part in enumerate(_PARTS):
        cycles = clock.account[part] - progress.account_at_start[i]
        waited -= cycles
        if cycles:
            parts[PARTS[part]] = cycles
    if waited:
        parts["io_wait"] = waited
    fields["cycles"] = latency
    fields["parts"] = parts
    if progress.miss_seq:
        fields["miss"] = progress.miss_seq
    return fields
