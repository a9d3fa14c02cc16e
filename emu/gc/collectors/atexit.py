"""The simplest collector: note each allocation, and free what is left when the program exits."""

from functools import partial
from typing import ClassVar

from emu.base.plugins import Option
from emu.gc.collector import TRACING_ONLY, Collector
from emu.gc.stats import GcStats
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.shared import Tasks
from emu.runtime.task import Task


class AtExitCollector(Collector):
    summary = "Frees nothing until the process exits, and then each cell that is left."
    options: ClassVar[dict[str, Option]] = {}
    manages_objects = False
    refuses: ClassVar[dict[str, str]] = dict.fromkeys(
        TRACING_ONLY,
        "atexit never traces: it frees everything that is left, once, at exit",
    )

    @staticmethod
    def adopt(heap: UserHeap) -> None:
        heap.heap.on_first_alloc = partial(_note_heap, heap)


def _note_heap(heap: UserHeap) -> None:
    process = heap.process
    assert isinstance(process, Process)
    main = process.threads.get(process.image.threads[0].name)
    outlives_threads = main is not None and main.heap is heap
    process.attached(_Handler).heaps.append(heap if outlives_threads else heap.open())


class _Handler:
    """One for each process, registered at its first allocation. It keeps the heaps open.

    Each heap's own list of live cells is the record, so no cell can be freed twice.
    """

    def __init__(self, process: Process) -> None:
        self.heaps: list[UserHeap] = []
        process.attached(Tasks).register("the atexit collector", self._free_all)

    def _free_all(self, task: Task) -> Activity:
        stats = task.kernel.attached(GcStats)
        for heap in [each.heap for each in self.heaps if each.access_count]:
            for cell in reversed(heap.unfreed()):
                stats.n_freed += 1
                name = cell.origin.class_name if cell.origin else ""
                fields = {"heap": heap.name, "address": hex(cell.address), "class": name or None}
                task.log.emit("gc.free", fields)
                heap.serve(task.backlog)
                heap.free(cell.address)
                if cell.origin is not None:
                    cell.origin.exempt = True  # a handler that runs later may still free it
                yield
