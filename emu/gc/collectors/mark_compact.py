# compiled
"""Sliding compaction, as in Lisp 2: mark, plan the new addresses, update references, move."""

from collections.abc import Callable
from typing import Any, ClassVar, Final, final

from mypy_extensions import i64

from emu.base.clock import GC, HEAP
from emu.base.plugins import Option
from emu.gc import tracing
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj, object_of
from emu.gc.spaces import BumpSpace
from emu.gc.tracer import Tracer
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task
from emu.vm.access import READ, WRITE
from emu.vm.backlog import Backlog

_BATCH: Final = 16


@final
class MarkCompact(tracing.TracingCollector):
    summary: ClassVar[str] = "Marks, then slides the survivors down in order, leaving one free run."
    options: ClassVar[dict[str, Option]] = {**tracing.TRACING_OPTIONS, **tracing.SWEEP_OPTIONS}

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        self.tracer = Tracer(self, self.crew, options)
        self.space = BumpSpace(gc_heap, gc_heap.config.max)
        self.spaces.append(self.space)
        self.sweep_cycles: i64 = options["sweep_cycles"]
        self.objects: list[Obj] = []  # in address order
        self.listers.append(lambda: self.objects)

    def place(self, task: Task, obj: Obj) -> bool:
        obj.address = self.space.take(task.backlog, HEAP, obj)
        if obj.address:
            self.objects.append(obj)
        return obj.address != 0

    def trace(self, full: bool) -> Activity:
        self.begin_collection("full")
        self.tracer.shade_roots(self.roots.all())
        yield from self.tracer.drain()
        self.audit(self.objects)
        yield from self._pass(self._plan)
        self.objects = self.survivors(self.objects)
        self.space.used = 0
        yield from self._pass(self._move)
        # The host's references follow their objects, so the words in memory can be set last.
        yield from self._pass(self._update)
        self.end_collection("full", self.tracer.take_work())

    def _pass(self, visit: Callable[[Backlog, Obj], None]) -> Activity:
        backlog: Backlog = self.crew.leader.backlog
        for first in range(0, len(self.objects), _BATCH):
            for obj in self.objects[first : first + _BATCH]:
                backlog.owe(GC, self.sweep_cycles)
                visit(backlog, obj)
            yield

    def _plan(self, backlog: Backlog, obj: Obj) -> None:
        self.gc_heap.touch_header(backlog, obj, WRITE if obj.reached_in == self.number else READ)

    def _move(self, backlog: Backlog, obj: Obj) -> None:
        address = self.space.take(backlog, GC, obj)
        if address != obj.address:
            self.gc_heap.move(backlog, obj, address)
            self.stats.copied_bytes += obj.size

    def _update(self, backlog: Backlog, obj: Obj) -> None:
        for slot in range(len(obj.slots)):
            child = object_of(obj.slots[slot])
            if child is not None and child.storage is self:
                self.gc_heap.touch_header(backlog, child, READ)
                self.gc_heap.rewrite(backlog, obj, slot)
