# compiled
"""Semispace copying (Fenichel and Yochelson, 1969; Cheney, 1970)."""

from typing import Any, ClassVar, final

from emu.base.plugins import Option
from emu.gc import tracing
from emu.gc.evacuator import Evacuator
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task


@final
class Copying(tracing.TracingCollector):
    summary: ClassVar[str] = "Copies the survivors from one half of the heap to the other."
    options: ClassVar[dict[str, Option]] = {**tracing.TRACING_OPTIONS, **tracing.COPYING_OPTIONS}

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        self.evacuator = Evacuator(self, self.crew, options, gc_heap.config.max // 2)

    def place(self, task: Task, obj: Obj) -> bool:
        return self.evacuator.place(task.backlog, obj)

    def trace(self, full: bool) -> Activity:
        self.begin_collection("full")
        condemned = self.evacuator.flip()
        self.evacuator.shade_roots(self.roots.all())
        yield from self.evacuator.drain()
        self.audit(condemned)
        self.survivors(condemned)
        self.end_collection("full", self.evacuator.take_work())
