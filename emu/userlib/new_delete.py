# compiled
"""`new` and `delete` on a heap with no collector, each a visible chain of events.

    new:     object.new, operator.new, heap.alloc, object.construct
    delete:  object.delete, object.destruct, operator.delete, heap.free

An array whose class has a destructor starts with the ARM EABI's cookie:
    | element size | count | element 0 | element 1 | ...
"""

from collections.abc import Callable
from functools import partial
from typing import Final, final

from emu.base.codes import ARGUMENT, NO_MEMORY
from emu.base.errors import GuestError, Panic
from emu.base.events import Channel
from emu.gc.objects import SINGLE, ElementRef, Obj
from emu.heap.heap import Heap
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.code import number_of
from emu.runtime.frame import Procedure
from emu.runtime.leave import Throw, Unwinding
from emu.runtime.task import Task
from emu.userlib.heap_calls import free_untyped, give_back, on_heap
from emu.userlib.lifetime import announce, construct, destroy
from emu.userlib.misuse import mismatch
from emu.userlib.pointers import Pointer
from emu.userlib.storage import CellStorage, StackStorage, cell_storage
from emu.vm.access import READ

COOKIE_BYTES: Final = 8
BAD_ALLOC: Final = NO_MEMORY
BAD_ARRAY_NEW_LENGTH: Final = ARGUMENT


@final
class NewForm:
    """`new (ELeave)` is neither of these; `new (std::nothrow)` is both."""

    def __init__(self, cpp: bool, gives_null: bool) -> None:
        self.cpp = cpp
        self.gives_null = gives_null

    def failure(self, task: Task, error: GuestError) -> GuestError:
        if not self.cpp or self.gives_null:
            return error
        name = "bad_alloc" if error.code == BAD_ALLOC else "bad_array_new_length"
        return Throw(error.code, f"{name}: {error.cause}", "new", task.log.line)


class NewHandler:
    def __init__(self, process: Process) -> None:
        self.procedure: Procedure | None = None


def with_new_handler(task: Task, form: NewForm, attempt: Callable[[], Activity]) -> Activity:
    """operator new's loop: in C++, call the handler and try again for as long as there is one."""
    while True:
        try:
            return (yield from attempt())
        except GuestError as error:
            handler = task.user.process.attached(NewHandler).procedure
            if not form.cpp or handler is None:
                raise form.failure(task, error) from None
        task.log.emit("operator.new_handler", {"procedure": handler.name})
        try:
            yield from task.call(handler, [])
        except Throw as thrown:
            if form.gives_null:
                raise GuestError(NO_MEMORY, thrown.cause) from None
            raise
        task.count_step(task.log.clock)  # so that even an empty handler meets the step limit


def cookie_bytes(obj: Obj) -> int:
    return COOKIE_BYTES if obj.count != SINGLE and obj.layout.destructor is not None else 0


def new_at_once(task: Task, obj: Obj, heap: Heap) -> None:
    """Speed: `new_in_cell` where nothing can wait, for want of a lock, constructor or handler."""
    storage, size = cell_storage(heap), cookie_bytes(obj) + obj.size
    cause = announce(storage.operator_new, obj, announce(storage.object_new, obj, 0), size)
    heap.serve(task.backlog)
    _place(task, obj, size, heap)
    announce(storage.object_construct, obj, cause)
    storage.unreferenced(task, obj)  # it is lost here, unless the caller stores it


def new_in_cell(task: Task, obj: Obj, arguments: list[object], form: NewForm) -> Activity:
    """Allocate and construct. The caller has pinned the object."""
    size = cookie_bytes(obj) + obj.size
    cause = announce(task.log.channel("object.new"), obj, 0)
    cause = announce(task.log.channel("operator.new"), obj, cause, size)
    yield from with_new_handler(
        task, form, partial(on_heap, task, partial(_place, task, obj, size))
    )
    try:
        yield from construct(task, obj, arguments, cause)
        return
    except Unwinding as error:
        failure = error
    # Symbian has no operator delete to match `new (ELeave)`, so there the cell leaks.
    if form.cpp or form.gives_null:
        yield from _operator_delete(task, obj, obj.address - cookie_bytes(obj), cause)
    raise failure


def _place(task: Task, obj: Obj, size: int, heap: Heap) -> None:
    origin = task.origin(obj.layout.name)
    cell = heap.alloc(size, obj.layout.cbase and obj.count == SINGLE, origin)
    obj.address = cell + cookie_bytes(obj)
    obj.storage, obj.origin, obj.dead = cell_storage(heap), origin, False
    origin.fields = obj.slots
    if cookie_bytes(obj):
        task.space.write(cell, COOKIE_BYTES, obj.count << 32 | obj.layout.size)
        task.backlog.write(cell, COOKIE_BYTES)


def delete_at_once(task: Task, value: object) -> bool:
    """Speed: `delete` of one object where nothing can wait. False if it has done nothing."""
    if not isinstance(value, Obj) or value.count != SINGLE or value.layout.destructor is not None:
        return False
    storage, current = value.storage, task.heap
    if not isinstance(storage, CellStorage) or current is None or current.access_count != 1:
        return False
    cause = announce(storage.object_delete, value, 0)
    announce(storage.object_destruct, value, cause)
    _announce_operator_delete(storage.operator_delete, value.address, cause)
    current.heap.serve(task.backlog)
    give_back(task, current.heap, value.address, value.origin)
    value.die(task)
    return True


def delete(task: Task, value: object, as_array: bool | None = None) -> Activity:
    """`delete[]` if `as_array`, and `delete` if not; with None, whichever matches the `new`."""
    if number_of(value) == 0:
        return
    if isinstance(value, ElementRef) and value.index == 0:
        value = value.array
    if not isinstance(value, Obj):
        source = "`alloc`" if isinstance(value, Pointer) else "no `new`"
        mismatch(task, value, f"`delete` was given an address that came from {source}")
        yield from free_cell(task, value)
        return
    task.pin(value)
    is_array = value.count != SINGLE
    yield from task.then_unpin(
        _delete(task, value, is_array if as_array is None else as_array), value
    )


def _delete(task: Task, obj: Obj, as_array: bool) -> Activity:
    is_array = obj.count != SINGLE
    cause = announce(task.log.channel("object.delete"), obj, 0)
    if as_array != is_array:
        made, used = ("new[]", "delete") if is_array else ("new", "delete[]")
        mismatch(task, obj, f"{obj.describe()} came from {made}, and was given to {used}")
    # delete[] looks for a cookie whether or not there is one, and delete never does.
    destructor = obj.layout.destructor
    cookie = COOKIE_BYTES if as_array and destructor is not None else 0
    own_memory = obj.storage.frees_by_itself(obj)
    if cookie and not own_memory:
        task.backlog.access(obj.address - cookie, cookie, READ)
    yield from destroy(task, obj, cause, None if as_array or not is_array else min(obj.count, 1))
    if own_memory:
        return
    if isinstance(obj.storage, StackStorage):
        mismatch(task, obj, f"{obj.describe()} is a local, and was given to `delete`")
        raise Panic("USER", 42, f"{obj.address:#x} is on the stack, so it is not a cell")
    yield from _operator_delete(task, obj, obj.address - cookie, cause)


def _announce_operator_delete(channel: Channel, cell: int, cause: int) -> None:
    if channel.note():
        channel.write({"address": hex(cell)}, cause)


def _operator_delete(task: Task, obj: Obj, cell: int, cause: int) -> Activity:
    _announce_operator_delete(task.log.channel("operator.delete"), cell, cause)
    yield from on_heap(task, lambda heap: give_back(task, heap, cell, obj.origin))
    obj.die(task)


def free_cell(task: Task, value: object) -> Activity:
    yield from on_heap(task, lambda heap: free_untyped(task, heap, value))
