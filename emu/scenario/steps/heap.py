# compiled
"""Allocating and freeing cells, in the thread's current heap."""

from functools import partial
from typing import ClassVar, Final, final

from emu.base.errors import Panic
from emu.base.scalars import Flag
from emu.gc.objects import object_of
from emu.gc.registry import existing_collector
from emu.heap.heap import Heap
from emu.heap.origin import Origin
from emu.runtime.code import Expr, number_of, origin_of
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import BYTES, Arg, Builtin, Syntax
from emu.userlib.heap_calls import free_untyped
from emu.userlib.misuse import mismatch
from emu.userlib.pointers import Pointer, check_use
from emu.userlib.storage import StackStorage


class HeapStep(Step):
    """A step that works on the current heap, under its lock if it is shared."""

    def perform(self, task: Task, heap: Heap) -> object:
        raise NotImplementedError

    def run(self, task: Task) -> None:
        current = task.current_heap()
        if current.access_count > 1:
            task.begin(current.locked(task.thread, partial(self.perform, task, current.heap)))
        else:
            current.heap.serve(task.backlog)
            task.deliver(task.frame, self.perform(task, current.heap))


def _request(task: Task, size: Expr) -> int:
    n = size.number(task)
    if not 0 <= n < 1 << 60:
        raise Panic("USER", 47, f"a cell of {n} bytes was requested")
    return n


def _pointer(address: int, origin: Origin | None) -> object:
    return address if address == 0 or origin is None else Pointer(address, origin)


@final
class Alloc(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "alloc",
        "Allocates a cell. Fails with KErrNoMemory.",
        (
            Arg("size", BYTES, "The payload's length."),
            Arg("zero", Flag(), "Whether to clear it.", False),
        ),
        gives="The payload's address.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.size = args.expr("size")
        self.zero: bool = args.has("zero") and args.constant("zero")

    def perform(self, task: Task, heap: Heap) -> object:
        origin = task.origin()
        return _pointer(heap.alloc(_request(task, self.size), self.zero, origin), origin)


@final
class Realloc(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "realloc",
        "Resizes a cell, keeping its contents. On KErrNoMemory the cell is as it was.",
        (
            Arg("cell", BYTES, "Its address. With null, a new cell is allocated."),
            Arg("size", BYTES, "The new length."),
            Arg("never_move", Flag(), "Whether to fail rather than move it.", False),
        ),
        gives="The payload's address.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.cell = args.expr("cell")
        self.size = args.expr("size")
        self.may_move: bool = not args.constant("never_move")

    def perform(self, task: Task, heap: Heap) -> object:
        old = self.cell.value(task)
        size = _request(task, self.size)
        if heap.holds(number_of(old)):
            check_use(task, heap, number_of(old), origin_of(old))
        origin = task.origin()
        address = heap.realloc(number_of(old), size, self.may_move, origin, origin.call)
        return _pointer(address, heap.origin_of(address))


@final
class Free(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "free",
        "Frees a cell.",
        (Arg("cell", BYTES, "Its address. Null is ignored."),),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.cell = args.expr("cell")

    def perform(self, task: Task, heap: Heap) -> object:
        cell = self.cell.value(task)
        obj = object_of(cell)
        if obj is not None:
            source = "is a local" if isinstance(obj.storage, StackStorage) else "came from `new`"
            mismatch(task, cell, f"{obj.describe()} {source}, and was given to `free`")
        free_untyped(task, heap, cell)
        return 0


@final
class Compress(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.compress",
        "Gives back the free pages at the top of the heap.",
        gives="The bytes released.",
        needs_heap=True,
    )

    def perform(self, task: Task, heap: Heap) -> object:
        return heap.compress()


def _heap(task: Task) -> Heap:
    return task.current_heap().heap


# Under a collector, the counts take in its objects, and the geometry is that of its chunk.


def _base(task: Task) -> int:
    collector = existing_collector(task)
    return _heap(task).base() if collector is None else int(collector.gc_heap.base)


def _size(task: Task) -> int:
    collector = existing_collector(task)
    return _heap(task).allocator.size() if collector is None else collector.extent()


def _count(task: Task) -> int:
    collector = existing_collector(task)
    return int(_heap(task).usage.n_cells) + (0 if collector is None else int(collector.n_objects))


def _allocated(task: Task) -> int:
    collector = existing_collector(task)
    return int(_heap(task).usage.usable) + (0 if collector is None else int(collector.payload))


def _room(task: Task) -> list[int]:
    collector = existing_collector(task)
    return _heap(task).room() if collector is None else collector.free_lengths()


BUILTINS: Final = [
    Builtin("alloc_len", "A cell's usable length.", lambda t, p: _heap(t).alloc_len(p), ("cell",)),
    Builtin("heap.base", "Where the current heap's cells start.", _base),
    Builtin("heap.size", "The current heap's extent from its base.", _size),
    Builtin("heap.count", "The current heap's allocated cells.", _count),
    Builtin(
        "heap.allocated", "The usable bytes of the current heap's allocated cells.", _allocated
    ),
    Builtin("heap.available", "What the current heap's free cells hold.", lambda t: sum(_room(t))),
    Builtin(
        "heap.biggest",
        "What the current heap's largest free cell holds.",
        lambda t: max([0, *_room(t)]),
    ),
]
