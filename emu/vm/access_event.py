# compiled
"""The `access` event: where one access went, and what it cost."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import FAULT, KERNEL, MEMORY, PARTS, TLB, WALK, Clock
from emu.base.events import Record
from emu.vm.access import SIZE_SHIFT, kind_name
from emu.vm.backlog import Backlog, Progress
from emu.vm.entries import NO_FRAME
from emu.vm.memory import VirtualMemory

_PARTS: Final = vec[i64]([TLB, WALK, FAULT, KERNEL, MEMORY])
_NAMES: Final = [PARTS[part] for part in _PARTS]
# Speed: a copy of this has room for the usual fields, in their order.
_USUAL: Final[Record] = dict.fromkeys(
    [
        "seq",
        "cycle",
        "event",
        "thread",
        "line",
        "address",
        "size",
        "access",
        "physical",
        "cycles",
        "parts",
    ]
)


def start_access(progress: Progress, clock: Clock) -> None:
    progress.started_at = clock.now
    for part in _PARTS:
        progress.account_at_start[part] = clock.account[part]


def describe_access(vm: VirtualMemory, backlog: Backlog, failed: bool) -> Record:
    batch, progress, log = backlog.batch, backlog.progress, vm.log
    address: int = batch.addresses[batch.position]
    shape, frame, cause = batch.attributes[batch.position], progress.first_frame, progress.cause()
    size = vm.page_size
    if frame != NO_FRAME:
        size <<= int(vm.entries.order(vm.entries.first_of(vm.frames.pages[frame])))
    unusual = failed or cause != 0 or frame == NO_FRAME or size > vm.page_size or log.names_core
    record = log.stamp({} if unusual else _USUAL.copy(), "access", cause)
    record["address"] = hex(address)
    record["size"] = shape >> SIZE_SHIFT
    record["access"] = kind_name(shape)
    if failed:
        record["failed"] = True
    elif frame != NO_FRAME:
        record["physical"] = hex((int(vm.frames.numbers[frame]) << vm.page_shift) + address % size)
        if size > vm.page_size:
            record["page_size"] = size
    record["cycles"] = log.clock.now - progress.started_at
    record["parts"] = _parts(progress, log.clock)
    if progress.miss_seq:
        record["miss"] = progress.miss_seq
    return record


def _parts(progress: Progress, clock: Clock) -> dict[str, int]:
    parts: dict[str, int] = {}
    waited = clock.now - progress.started_at
    for i in range(len(_PARTS)):
        cycles = clock.account[_PARTS[i]] - progress.account_at_start[_PARTS[i]]
        waited -= cycles
        if cycles:
            parts[_NAMES[i]] = cycles
    if waited:
        parts["io_wait"] = waited
    return parts
