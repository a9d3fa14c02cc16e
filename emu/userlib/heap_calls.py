# compiled
"""Calling the current heap from an activity."""

from collections.abc import Callable
from functools import partial

from emu.base.events import Record
from emu.gc.objects import Obj, object_of
from emu.heap.heap import Heap
from emu.heap.origin import Origin
from emu.kernel.thread import Activity
from emu.runtime.code import number_of
from emu.runtime.pointer import Pointer
from emu.runtime.task import Task


def on_heap(task: Task, operation: Callable[[Heap], object]) -> Activity:
    """Give `operation(heap)`, made under the heap's lock if it is shared."""
    current = task.current_heap()
    if current.access_count > 1:
        result = yield from current.locked(task.thread, partial(operation, current.heap))
        return result
    current.heap.serve(task.backlog)
    return operation(current.heap)


def origin_of(value: object) -> Origin | None:
    """Of the cell that a pointer or reference was made for."""
    return value.origin if isinstance(value, (Obj, Pointer)) else None


def mismatch(task: Task, value: object, message: str) -> None:
    origin = origin_of(value)
    details: Record = {} if origin is None else origin.details()
    task.log.finding("mismatched_delete", message, {"address": hex(number_of(value))} | details)


def give_back(heap: Heap, address: int, origin: Origin | None) -> None:
    """Free a cell, unless the atexit collector has made it the system's own, and freed it."""
    if origin is None or not origin.exempt:
        heap.free(address, origin)


def free_untyped(task: Task, heap: Heap, value: object) -> None:
    """Free the cell at an address, with no thought for what it holds."""
    obj = object_of(value)
    if obj is not None and obj.home.frees_by_itself(obj):
        return
    give_back(heap, number_of(value), origin_of(value))
    if obj is not None:
        obj.die(task)
