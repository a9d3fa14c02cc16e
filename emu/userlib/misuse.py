"""What to say of memory that is given back wrongly."""

from emu.base.events import Record
from emu.heap.heap import Heap
from emu.kernel.kernel import Kernel
from emu.runtime.code import number_of, origin_of
from emu.runtime.task import Task


class _Reported:
    def __init__(self, kernel: Kernel) -> None:
        self.findings: set[tuple[str, int, str]] = set()


def report_once(task: Task, kind: str, message: str, details: Record) -> None:
    """Make a finding once for its thread and line, however often a loop repeats it."""
    reported = task.kernel.attached(_Reported).findings
    key = (task.thread.name, task.log.line, message)
    if key not in reported:
        reported.add(key)
        task.log.finding(kind, message, details)


def mismatch(task: Task, value: object, message: str) -> None:
    """Make the `mismatched_delete` finding."""
    origin = origin_of(value)
    details: Record = {"address": hex(number_of(value))} | (origin.details() if origin else {})
    report_once(task, "mismatched_delete", message, details)


def why_not_a_cell(task: Task, heap: Heap, address: int) -> str:
    """What emu knows, and the allocator does not, of an address whose freeing has panicked."""
    owner = task.heaps.heap_at(task.space, address)
    if owner is None:
        return ""
    if owner is not heap:
        return f"; {address:#x} belongs to heap {owner.name}, and this thread is using {heap.name}"
    for start, size, origin in heap.unfreed():
        if origin is not None and start < address < start + size:
            inside = f"{address - start:,} bytes into"
            return f"; {address:#x} is {inside} the live cell allocated at line {origin.line}"
        if start == address:
            return "; the cell is live, so a stray write or a bad free has damaged the heap"
    return ""
