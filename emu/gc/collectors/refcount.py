# compiled
"""Reference counting (Collins, 1960), with trial deletion for cycles (Bacon and Rajan, 2001)."""

from functools import partial
from typing import Any, ClassVar, Final, final

from mypy_extensions import i32, i64

from emu.base.clock import GC, HEAP
from emu.base.plugins import Option
from emu.base.scalars import Cycles, Flag
from emu.gc import verifier
from emu.gc.collector import PRESSURE_OPTIONS, TRACING_ONLY, Collector
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import Obj, address_of, object_of
from emu.gc.spaces import FreeListSpace
from emu.gc.tracer import EVERYTHING
from emu.heap.deferred import DeferredAccesses
from emu.heap.findings import Leak, report_leaks
from emu.heap.origin import Origin
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.code import drop
from emu.runtime.task import Task
from emu.vm.access import READ, WRITE

_MANY: Final = 1 << 16  # objects freed at once, whose accesses would fill the host's memory


@final
class Refcount(Collector):
    """The thread that drops a reference does the work, so there are no collector threads."""

    summary: ClassVar[str] = "Frees an object when its last reference goes. Cycles leak by default."
    options: ClassVar[dict[str, Option]] = {
        "cycles": Option(Flag(), False, "Whether to find garbage cycles, by trial deletion."),
        "count_cycles": Option(
            Cycles(),
            2,
            "The cycles for each change to a reference count, those made to find cycles included.",
        ),
        **PRESSURE_OPTIONS,
    }
    refuses: ClassVar[dict[str, str]] = dict.fromkeys(
        TRACING_ONLY,
        "refcount never traces from the roots: each thread frees what it drops, as it runs",
    )

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        self.counts = True
        self.finds_cycles: bool = options["cycles"]
        self.count_cycles: i64 = options["count_cycles"]
        self.space = FreeListSpace(gc_heap, gc_heap.config.max)
        self.spaces.append(self.space)
        self.objects: list[Obj] = []  # each knows its `index`
        self.listers.append(lambda: self.objects)
        self.candidates: dict[Obj, None] = {}  # their counts fell, but not to zero
        self.latest_origin: Origin | None = None
        self.worklist: list[Obj] = []  # a cascade in progress
        if not self.finds_cycles:
            self.due_at = EVERYTHING

    def place(self, task: Task, obj: Obj) -> bool:
        obj.address = self.space.take(task.backlog, HEAP, obj)
        if obj.address:
            obj.index = i32(len(self.objects))
            self.objects.append(obj)
            obj.origin = self._origin(task, obj)
        return obj.address != 0

    def _origin(self, task: Task, obj: Obj) -> Origin:
        """Memory: objects that one step makes in a row share theirs."""
        origin = self.latest_origin
        if (
            origin is None
            or origin.line != task.log.line
            or origin.call is not task.frame.call_site()
            or origin.thread != task.thread.name
            or origin.class_name != obj.layout.name
        ):
            origin = self.latest_origin = task.origin(obj.layout.name)
            origin.shared = True
        return origin

    def referenced(self, task: Task, obj: Obj) -> None:
        if not obj.dead:
            task.backlog.owe(GC, self.count_cycles)
            self.gc_heap.touch_header(task.backlog, obj, WRITE)

    def unreferenced(self, task: Task, obj: Obj) -> None:
        if obj.dead:
            return
        self.referenced(task, obj)
        if obj.n_refs > 0:
            obj.lost_at, obj.lost_step = i32(task.log.line), task.run_state.n_steps
            obj.lost_with_thread = not task.alive
            if self.finds_cycles and obj.layout.n_slots > 0:
                self.candidates[obj] = None
            return
        self.worklist.append(obj)
        if len(self.worklist) == 1:
            self._cascade(task)

    def _cascade(self, task: Task) -> None:
        """Free the worklist's objects. Children left unheld join it, so nothing recurses."""
        start = self.scheduler.now()
        i = 0
        while i < len(self.worklist):
            obj = self.worklist[i]
            self._remove(obj)
            for value in obj.slots:
                drop(task, value)
            i += 1
        self._give_back(task, self.worklist)
        self.worklist.clear()
        if i > 1 and task.when_paid is None and task.alive:
            task.when_paid = partial(self.stats.pause_ended, self.name, "cascade", start)

    def _remove(self, obj: Obj) -> None:
        last = self.objects.pop()
        if last is not obj:
            last.index = obj.index
            self.objects[obj.index] = last
        if self.finds_cycles:
            self.candidates.pop(obj, None)
        self.reclaim(obj)

    def _give_back(self, task: Task, dead: list[Obj]) -> None:
        """From the top down, so that a free list in address order takes each near its head."""
        if len(dead) > 1:
            dead.sort(key=address_of, reverse=True)
        arena = self.space.arena
        if len(dead) > _MANY and task.backlog.source is None:
            arena.deferred = DeferredAccesses(arena.address)
            task.backlog.stream(arena.deferred)
        try:
            for obj in dead:
                self.space.give_back(task.backlog, GC, obj)
        finally:
            arena.deferred = None

    def collect(self, task: Task, waiting: Obj | None, full: bool) -> Activity:
        if not self.finds_cycles:
            return
        start = self.scheduler.now()
        self.begin_collection("cycles")
        garbage, n_tried = self._trial_deletion(task)
        for obj in garbage:
            self._remove(obj)
        self._give_back(task, garbage)
        for obj in garbage:
            for value in obj.slots:
                drop(task, value)
        self.end_collection("cycles", [n_tried])
        self.admit(task, waiting)
        yield
        self.stats.pause_ended(self.name, "cycles", start)

    def _trial_deletion(self, task: Task) -> tuple[list[Obj], int]:
        """Take away the references among what the candidates reach, and see what is still held."""
        counts = {obj: int(obj.n_refs) for obj in self.candidates}
        self.candidates = {}
        pending = list(counts)
        while pending:
            for child in self._children(task, pending.pop()):
                if child not in counts:
                    counts[child] = child.n_refs
                    pending.append(child)
                counts[child] -= 1
        n_tried = len(counts)
        pending = [obj for obj, count in counts.items() if count > 0]
        garbage = {obj: None for obj, count in counts.items() if count == 0}
        while pending:
            for child in self._children(task, pending.pop()):
                if child in garbage:
                    del garbage[child]
                    pending.append(child)
        return list(garbage), n_tried

    def _children(self, task: Task, obj: Obj) -> list[Obj]:
        found: list[Obj] = []
        for slot in range(len(obj.slots)):
            child = object_of(obj.slots[slot])
            if child is not None and child.storage is self and not child.dead:
                self.gc_heap.touch(task.backlog, obj.address + obj.layout.offset(slot), READ)
                self.referenced(task, child)
                found.append(child)
        return found

    def close(self) -> None:
        self.counts = False
        if not self.finds_cycles:
            verifier.reachable(self.roots)
            lost = [obj for obj in self.objects if not verifier.is_reachable(self.roots, obj)]
            lost.sort(key=address_of)
            for obj in lost:
                origin = obj.cell_origin()
                assert origin is not None
                origin.fields, origin.lost_with_thread = obj.slots, obj.lost_with_thread
                origin.lost_at, origin.lost_step = i64(obj.lost_at), obj.lost_step
            self.leaks = [Leak(obj.address, obj.size, obj.origin) for obj in lost]
            report_leaks(self.log, self.name, self.leaks)
