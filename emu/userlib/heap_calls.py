# compiled
"""Calling the current heap from an activity."""

from collections.abc import Callable
from functools import partial

from emu.base.errors import Panic
from emu.gc.objects import object_of
from emu.heap.heap import Heap
from emu.heap.origin import Origin
from emu.kernel.sched.thread import Activity
from emu.runtime.code import number_of, origin_of
from emu.runtime.task import Task
from emu.userlib.misuse import why_not_a_cell


def on_heap(task: Task, operation: Callable[[Heap], object]) -> Activity:
    """Give `operation(heap)`, made under the heap's lock if it is shared."""
    current = task.current_heap()
    if current.access_count > 1:
        result = yield from current.locked(task.thread, partial(operation, current.heap))
        return result
    current.heap.serve(task.backlog)
    return operation(current.heap)


def give_back(task: Task, heap: Heap, address: int, origin: Origin | None) -> None:
    """Free a cell, unless the atexit collector has made it the system's own, and freed it."""
    if origin is not None and origin.exempt:
        return
    try:
        heap.free(address, origin, task.frame.call_site())
    except Panic as panic:
        panic.cause += why_not_a_cell(task, heap, address)
        raise


def free_untyped(task: Task, heap: Heap, value: object) -> None:
    """Free the cell at an address, with no thought for what it holds."""
    obj = object_of(value)
    if obj is not None and obj.storage.frees_by_itself(obj):
        return
    give_back(task, heap, number_of(value), origin_of(value))
    if obj is not None:
        obj.die(task)
