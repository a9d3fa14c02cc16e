# compiled
"""Cells of the thread's current heap."""

from functools import partial
from typing import ClassVar, Final, final

from emu.base.errors import Panic
from emu.base.scalars import Flag
from emu.heap.heap import Heap
from emu.runtime.code import Expr
from emu.runtime.task import Task
from emu.scenario.step import Args, Step
from emu.scenario.syntax import BYTES, Arg, Builtin, Syntax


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
            self.keep(task, self.perform(task, current.heap))


def _request(task: Task, size: Expr) -> int:
    n = size.number(task)
    if not 0 <= n < 1 << 60:
        raise Panic("USER", 47, f"a cell of {n} bytes was requested")
    return n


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
        return heap.alloc(_request(task, self.size), self.zero)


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
        return heap.realloc(self.cell.number(task), _request(task, self.size), self.may_move)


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
        heap.free(self.cell.number(task))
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


BUILTINS: Final = [
    Builtin("alloc_len", "A cell's usable length.", lambda t, p: _heap(t).alloc_len(p), ("cell",)),
    Builtin("heap.base", "Where the current heap's cells start.", lambda t: _heap(t).base()),
    Builtin("heap.size", "Its extent from there.", lambda t: _heap(t).allocator.size()),
    Builtin("heap.count", "Its allocated cells.", lambda t: _heap(t).usage.n_cells),
    Builtin("heap.allocated", "Their usable bytes.", lambda t: _heap(t).usage.usable),
    Builtin("heap.available", "What its free cells hold.", lambda t: sum(_heap(t).room())),
    Builtin(
        "heap.biggest", "What the largest of those holds.", lambda t: max([0, *_heap(t).room()])
    ),
]
