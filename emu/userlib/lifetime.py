# compiled
"""Constructing and destroying objects, wherever their memory came from."""

from emu.base.errors import GuestError
from emu.base.events import Channel, Record
from emu.gc.objects import SINGLE, ElementRef, Obj
from emu.kernel.sched.thread import Activity
from emu.runtime.code import Instruction, number_of
from emu.runtime.frame import Guard
from emu.runtime.task import Task


def announce(channel: Channel, obj: Obj, cause: int, size: int | None = None) -> int:
    """Log an event about an object, with its address once it has one. Returns its number."""
    if channel.note():
        fields: Record = {"class": obj.layout.name}
        if obj.count != SINGLE:
            fields["count"] = obj.count
        if size is not None:
            fields["size"] = size
        if obj.address:
            fields["address"] = hex(obj.address)
        channel.write(fields, cause)
    return channel.log.seq


def construct(task: Task, obj: Obj, arguments: list[object], cause: int) -> Activity:
    """Elements go first to last. If one fails, those before it are destroyed, last first."""
    constructor = obj.layout.constructor
    if constructor is None:
        announce(task.log.channel("object.construct"), obj, cause)
        return
    for index in range(1 if obj.count == SINGLE else obj.count):
        this = _announce_call(task, "object.construct", obj, index, cause)
        try:
            yield from task.call(constructor, [this, *arguments])
            continue
        except GuestError as error:
            failure = error
        yield from destroy(task, obj, cause, index)
        raise failure


def destroy(task: Task, obj: Obj, cause: int, n_elements: int | None = None) -> Activity:
    """Run the destructor, on the first `n_elements` or on all, last first."""
    destructor = obj.layout.destructor
    if n_elements is None:
        n_elements = 1 if obj.count == SINGLE else obj.count
    if destructor is None:
        if n_elements:
            announce(task.log.channel("object.destruct"), obj, cause)
        return
    for index in reversed(range(n_elements)):
        yield from task.call(
            destructor, [_announce_call(task, "object.destruct", obj, index, cause)]
        )


def _announce_call(task: Task, kind: str, obj: Obj, index: int, cause: int) -> object:
    this = obj if obj.count == SINGLE else ElementRef(obj, index)
    channel = task.log.channel(kind)
    if channel.note():
        fields: Record = {"class": obj.layout.name, "address": hex(number_of(this))}
        channel.write(fields if this is obj else fields | {"element": index}, cause)
    return this


class Automatic(Guard):
    """A `local`, which is destroyed when its procedure, trap or try ends, however that is."""

    def __init__(self, step: Instruction, obj: Obj) -> None:
        super().__init__(step)
        self.obj = obj

    def close(self, task: Task) -> Activity | None:
        return destroy(task, self.obj, 0)
