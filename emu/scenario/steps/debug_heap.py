# compiled
"""Checking a heap, and making its allocations fail."""

from typing import ClassVar, Final, final

from emu.base.errors import Panic, script_fault
from emu.base.scalars import Choice, Flag
from emu.heap.failures import MODES, SimulatedFailures
from emu.heap.heap import Heap
from emu.heap.marks import MarkLevels
from emu.runtime.task import Task
from emu.scenario.step import Args
from emu.scenario.steps.heap import HeapStep
from emu.scenario.syntax import NUMBER, Arg, Builtin, Syntax

_MOST_IN_BURST: Final = 65535


@final
class Walk(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.walk",
        "Lists every cell, allocated or free, in address order, as `heap.cell` events.",
        (
            Arg(
                "print",
                Flag(),
                "Whether to print each too, as `free OFFSET:LENGTH`.",
                False,
            ),
            Arg("free_lists", Flag(), "Whether to list only the free ones, in list order.", False),
        ),
        gives="How many there are.",
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.prints: bool = args.constant("print")
        self.free_lists: bool = args.constant("free_lists")

    def perform(self, task: Task, heap: Heap) -> object:
        if self.free_lists:
            cells = [cell for each in heap.allocator.free_lists().values() for cell in each]
        else:
            cells = heap.allocator.cells()
        for cell in cells:
            state = "free" if cell.free else "allocated"
            offset = cell.offset - int(heap.allocator.base)
            fields = {"heap": heap.name, "address": hex(heap.base() + offset), "offset": offset}
            task.log.emit("heap.cell", fields | {"length": cell.length, "state": state})
            if self.prints:
                task.run_state.add_output(task.kernel, f"{state} {offset}:{cell.length}")
        heap.charge_walk(len(cells))
        return len(cells)


@final
class Mark(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.mark",
        "Begins a check for leaks, called a level. Cells allocated from now on belong to it.",
        needs_heap=True,
    )

    def perform(self, task: Task, heap: Heap) -> object:
        heap.mark()
        return 0


@final
class MarkEnd(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.mark_end",
        "Ends the level that `heap.mark` began. If a cell of it is still allocated, the thread "
        "panics with `ALLOC: <address>`.",
        (Arg("count", NUMBER, "How many of its cells should still be allocated.", 0),),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.expr("count")

    def perform(self, task: Task, heap: Heap) -> object:
        heap.mark_end(self.count.small(task))
        return 0


@final
class Check(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.check",
        "Checks that the heap is not corrupt. With `count`, it panics with `ALLOC COUNT` unless "
        "that many cells are allocated.",
        (
            Arg("count", NUMBER, "How many cells of the current level must be live.", None),
            Arg("all", Flag(), "Whether to count the cells of every level.", False),
        ),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.count = args.optional("count")
        self.whole_heap: bool = args.constant("all")
        if self.whole_heap and self.count is None:
            raise args.error("all", "`all` says which cells to count, so it needs `count`")

    def perform(self, task: Task, heap: Heap) -> object:
        if self.count is not None:
            heap.check_count(self.count.small(task), self.whole_heap)
        else:
            heap.charge_walk(len(heap.allocator.cells()))
            if not heap.allocator.handles_misuse:  # or the walk has panicked at any corruption
                heap.allocator.check()
        return 0


@final
class Fail(HeapStep):
    syntax: ClassVar[Syntax] = Syntax(
        "heap.fail",
        "Makes later allocations fail on purpose. It affects each `alloc`, and each `realloc` "
        "that needs a longer cell.",
        (
            Arg(
                "rate",
                NUMBER,
                "With `fail_next`, which allocation from now fails. In the other modes, "
                "one in this "
                "many fails.",
                1,
            ),
            Arg(
                "mode",
                Choice(*MODES, "none", "reset"),
                "`none` turns it off, and `reset` also forgets every mark.",
                "fail_next",
            ),
            Arg("burst", NUMBER, "How many fail in a row, in a burst mode.", 1),
        ),
        needs_heap=True,
    )

    def __init__(self, args: Args) -> None:
        super().__init__(args)
        self.rate = args.expr("rate")
        self.burst = args.expr("burst")
        self.mode: str = args.constant("mode")

    def perform(self, task: Task, heap: Heap) -> object:
        rate, burst = self.rate.small(task), self.burst.small(task)
        if rate < 0 or burst < 0:
            raise script_fault(f"`heap.fail` was given rate {rate} and burst {burst}")
        if self.mode.startswith("burst") and max(rate, burst) > _MOST_IN_BURST:
            raise Panic("USER", 213, f"a burst's rate and length are at most {_MOST_IN_BURST:,}")
        if self.mode == "reset":
            heap.marks = MarkLevels()
        heap.failures = None
        if self.mode in MODES:
            seed = task.rng.bits() if "true" in self.mode else 0
            heap.failures = SimulatedFailures(self.mode, rate, burst, seed)
        return 0


def _n_failed(task: Task) -> int:
    failures = task.current_heap().heap.failures
    return 0 if failures is None else failures.n_failed


BUILTINS: Final = [
    Builtin("heap.simulated_failures", "How many allocations `heap.fail` has made fail.", _n_failed)
]
