# compiled
"""The `access` event: where one access went, and what it cost."""

from typing import Final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import COMPUTE, FAULT, KERNEL, MEMORY, PARTS, TLB, WALK, Clock
from emu.base.events import EventLog, Record
from emu.vm.access import SIZE_SHIFT, kind_name
from emu.vm.backlog import Backlog, Progress
from emu.vm.tables.page_table import PageTable

_PARTS: Final = vec[i64]([COMPUTE, TLB, WALK, FAULT, KERNEL, MEMORY])
_NAMES: Final = [PARTS[part] for part in _PARTS]
# Speed: a copy of this has room for the usual fields, in their order.
_USUAL: Final[Record] = dict.fromkeys(
    [
        *["seq", "cycle", "event", "thread", "line"],
        *["address", "size", "access", "physical", "cycles", "parts"],
    ]
)


def start_access(progress: Progress, clock: Clock) -> None:
    progress.started_at = clock.now
    progress.physical = -1
    progress.latency = 0
    progress.served_by = ""
    if progress.walks:
        progress.walks = []
    for part in _PARTS:
        progress.counters_at_start[part] = clock.counters[part]


def describe_walk(table: PageTable, page: i64, start: i64, depth: i64, valid: bool) -> Record:
    """A walk that took the levels above `start` from its cache, and read those down to `depth`."""
    reads = [hex(table.entry_address(level, page)) for level in range(start, depth)]
    return {"page": hex(page), "cached": start, "reads": reads, "valid": valid}


def describe_access(log: EventLog, backlog: Backlog, page_shift: i64, failed: bool) -> Record:
    batch, progress = backlog.batch, backlog.progress
    attributes, cause = batch.attributes[batch.position], progress.cause()
    unusual = failed or cause != 0 or progress.physical < 0 or progress.order > 0 or log.names_core
    record = log.stamp({} if unusual else _USUAL.copy(), "access", cause)
    record["address"] = hex(batch.addresses[batch.position])
    record["size"] = attributes >> SIZE_SHIFT
    record["access"] = kind_name(attributes)
    if failed:
        record["failed"] = True
    elif progress.physical >= 0:
        record["physical"] = hex(progress.physical)
        if progress.order > 0:
            record["page_size"] = 1 << page_shift + progress.order
    record["cycles"] = log.clock.now - progress.started_at
    record["parts"] = _parts(progress, log.clock)
    if progress.miss_seq:
        record["miss"] = progress.miss_seq
    if progress.walks:
        record["walks"] = progress.walks
    if progress.served_by:
        record["served_by"] = progress.served_by
        record["latency"] = progress.latency
    if batch.has_pcs:
        record["pc"] = hex(batch.pcs[batch.position])
        if log.describe_pc is not None:
            record.update(log.describe_pc(int(batch.pcs[batch.position])))
    return record


def _parts(progress: Progress, clock: Clock) -> dict[str, int]:
    parts: dict[str, int] = {}
    waited = clock.now - progress.started_at
    for i in range(len(_PARTS)):
        cycles = clock.counters[_PARTS[i]] - progress.counters_at_start[_PARTS[i]]
        waited -= cycles
        if cycles:
            parts[_NAMES[i]] = cycles
    if waited:
        parts["io_wait"] = waited
    return parts
