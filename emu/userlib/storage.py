# compiled
"""The storage classes of objects that no collector manages: heap cells, and stacks."""

from typing import Final, cast, final

from mypy_extensions import i64

from emu.base.clock import COMPUTE
from emu.base.events import Record
from emu.gc.objects import Obj, StorageClass
from emu.heap.arena import round_up
from emu.heap.heap import Heap
from emu.heap.origin import Origin
from emu.kernel.process.process import UserThread
from emu.runtime.code import Instruction, number_of
from emu.runtime.frame import Storage
from emu.runtime.task import Task
from emu.userlib.misuse import report_once
from emu.userlib.pointers import check_use, note_drop


@final
class CellStorage(StorageClass):
    """The cells of one heap. It notes where references go, in case an object leaks."""

    def __init__(self, heap: Heap) -> None:
        super().__init__()
        self.heap: Final = heap
        self.counts = True
        self.object_new: Final = heap.log.channel("object.new")
        self.operator_new: Final = heap.log.channel("operator.new")
        self.object_construct: Final = heap.log.channel("object.construct")
        self.object_delete: Final = heap.log.channel("object.delete")
        self.object_destruct: Final = heap.log.channel("object.destruct")
        self.operator_delete: Final = heap.log.channel("operator.delete")

    def reach(self, task: Task, obj: Obj, address: i64, kind: i64) -> None:
        check_use(task, self.heap, address, obj.origin)
        super().reach(task, obj, address, kind)

    def referenced(self, task: Task, obj: Obj) -> None:
        cast(Origin, obj.origin).n_refs = i64(obj.n_refs)

    def unreferenced(self, task: Task, obj: Obj) -> None:
        origin = cast(Origin, obj.origin)
        origin.n_refs = i64(obj.n_refs)
        note_drop(task, origin)


def cell_storage(heap: Heap) -> CellStorage:
    if heap.storage is None:
        heap.storage = CellStorage(heap)
    return cast(CellStorage, heap.storage)


@final
class StackStorage(StorageClass):
    """Where a `local` lives: in its frame."""


@final
class NonEscapingStorage(StorageClass):
    """Where escape analysis puts objects: from the far end of a stack, in its lower half only.

    The frames may still grow that far, so that the analysis can never be the cause of an overflow.
    The fields are therefore kept by the host alone, where no `local` can overwrite them.
    """

    def __init__(self, user: UserThread) -> None:
        super().__init__()
        self.counts = True
        self.far_end: i64 = user.stack_base
        self.middle: i64 = (user.stack_base + user.stack_top) // 2
        self.spilled = False  # an object that does not escape has gone in the heap after all

    def load(self, task: Task, obj: Obj, address: i64) -> int:
        layout, offset = obj.layout, address - obj.address
        slot = offset // layout.size * layout.n_slots + offset % layout.size // layout.word
        return number_of(obj.slots[slot]) % (1 << 8 * int(layout.word))

    def store(self, task: Task, obj: Obj, address: i64, word: int) -> None:
        pass

    def frees_by_itself(self, obj: Obj) -> bool:
        return True

    def unreferenced(self, task: Task, obj: Obj) -> None:
        if obj.n_refs == 0:
            obj.die(task)  # so that it keeps nothing alive for longer than it would in the heap


@final
class FrameObjects(Storage):
    """Each step has one object in a frame. When it runs again, the new object replaces the old."""

    def __init__(self, task: Task) -> None:
        self.far: NonEscapingStorage = task.user.attached(NonEscapingStorage)
        self.procedure = task.frame.procedure.name
        self.objects: dict[Instruction, Obj] = {}
        self.frame_bytes: i64 = 0
        self.far_bytes: i64 = 0

    def add_local(self, task: Task, step: Instruction, obj: Obj) -> None:
        if step not in self.objects:
            size = round_up(obj.size, 8)
            task.grow_stack(size, f"the local {obj.layout.name}")
            self.frame_bytes += size
            obj.address = task.stack_pointer
        self._enter(task, step, obj, StackStorage())

    def add_non_escaping(self, task: Task, step: Instruction, obj: Obj, cleared: bool) -> bool:
        """False if there is no room, or if the heap is to decide whether the `new` fails."""
        far = self.far
        size = 0 if step in self.objects else round_up(obj.size, 8)
        too_big = size > 0 and far.far_end + size > min(far.middle, task.stack_pointer)
        if too_big or task.current_heap().heap.failures is not None:
            far.spilled = True
            return False
        obj.address = far.far_end
        far.far_end += size
        self.far_bytes += size
        self._enter(task, step, obj, far)
        if cleared and obj.size > 0:
            rate = task.kernel.config.memory.copy_bytes_per_cycle
            task.backlog.owe(COMPUTE, (obj.size + rate - 1) // rate)
            task.backlog.write(obj.address, obj.size)
        return True

    def _enter(self, task: Task, step: Instruction, obj: Obj, storage: StorageClass) -> None:
        previous = self.objects.get(step)
        if previous is not None:
            obj.address = previous.address
            previous.die(task)
        obj.storage, obj.dead = storage, False
        self.objects[step] = obj

    def release(self, task: Task) -> None:
        task.stack_pointer += self.frame_bytes
        self.far.far_end -= self.far_bytes
        for obj in self.objects.values():
            obj.die(task)
        for obj in self.objects.values():
            held_by_garbage = obj.storage is self.far and self.far.spilled
            if obj.n_refs > 0 and not held_by_garbage and not task.siblings.dying:
                self._report(task, obj)

    def _report(self, task: Task, obj: Obj) -> None:
        message = (
            f"{obj.describe()} was on the stack of {self.procedure}, which has ended; "
            f"its address, last stored or returned at line {obj.stored_at}, outlives it"
        )
        details: Record = {
            "class": obj.layout.name,
            "address": hex(obj.address),
            "allocated_line": obj.line,
            "stored_line": obj.stored_at,
        }
        report_once(task, "dangling_stack_pointer", message, details)


def frame_objects(task: Task) -> FrameObjects:
    storage = task.frame.storage
    if isinstance(storage, FrameObjects):
        return storage
    objects = task.frame.storage = FrameObjects(task)
    return objects
