# compiled
"""Two generations (Ungar, 1984): a copying nursery, over an old space that is marked and swept."""

from typing import Any, ClassVar, final

from mypy_extensions import i32, i64

from emu.base.clock import GC
from emu.base.plugins import Option
from emu.base.scalars import Integer, Size
from emu.gc import tracing
from emu.gc.evacuator import Evacuator
from emu.gc.gc_heap import GcHeap
from emu.gc.objects import OLD, Obj, object_of
from emu.gc.sweeper import Sweeper
from emu.gc.tracer import EVERYTHING, Tracer
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task
from emu.vm.backlog import Backlog


@final
class _Nursery(Evacuator):
    """Promotes survivors that are old enough, and remembers old objects that refer to young."""

    def __init__(self, owner: tracing.TracingCollector, options: dict[str, Any], each: i64) -> None:
        super().__init__(owner, owner.crew, options, each)
        limit = owner.gc_heap.config.max - 2 * each
        self.old = Sweeper(owner, owner.crew, limit, options["sweep_cycles"])
        self.promotion_age: i32 = 0
        self.remembers: bool = options["barrier"] != "none"
        self.remembered: list[Obj] = []
        self.taken: set[Obj] = set()  # the remembered set of the latest collection

    def destination(self, backlog: Backlog, obj: Obj) -> i64:
        obj.age += 1
        if obj.age >= self.promotion_age:
            address = self.old.take(backlog, GC, obj)
            if address:
                obj.age = OLD
                self.stats.promoted_bytes += obj.size
                return address
        return super().destination(backlog, obj)

    def follow(self, backlog: Backlog, worker: i64, holder: Obj, slot: i64, child: Obj) -> None:
        super().follow(backlog, worker, holder, slot, child)
        self.remember(holder, child)

    def remember(self, holder: Obj, child: Obj) -> bool:
        crosses = holder.age == OLD and child.age != OLD and child.storage is holder.storage
        if not crosses or holder.remembered:
            return False
        holder.remembered = True
        self.remembered.append(holder)
        return True

    def take_remembered(self) -> None:
        """Queue the remembered set for scanning, which enters again those that still belong."""
        self.stats.remembered_peak = max(self.stats.remembered_peak, len(self.remembered))
        for holder in self.remembered:
            holder.remembered = False
            if not holder.dead:
                self.queues[0].append(holder)
        self.taken, self.remembered = set(self.remembered), []


@final
class Generational(tracing.TracingCollector):
    summary: ClassVar[str] = "A copying nursery with a remembered set, over a mark-sweep old space."
    has_nursery: ClassVar[bool] = True
    options: ClassVar[dict[str, Option]] = {
        **tracing.TRACING_OPTIONS,
        **tracing.SWEEP_OPTIONS,
        **tracing.BARRIER_OPTIONS,
        **tracing.COPYING_OPTIONS,
        "nursery": Option(
            Size(64),
            "256KiB",
            "The size of each half of the nursery. It is at most an eighth of `heap.max`.",
        ),
        "promotion_age": Option(
            Integer(1, 255),
            2,
            "How many minor collections an object must survive to move to the old space.",
        ),
    }

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        self.nursery = _Nursery(self, options, min(options["nursery"], gc_heap.config.max // 8))
        self.old = self.nursery.old
        self.marker = Tracer(self, self.crew, options)
        self.promotion_age: i32 = options["promotion_age"]
        self.barrier_cycles: i64 = options["barrier_cycles"]
        self.watches = self.nursery.remembers
        self.unsafe: bool = not self.nursery.remembers or self.nursery.racy
        self.unaudited: i64 = 0  # objects allocated since the reachability check last ran
        self.due_at += self.nursery.active.capacity

    def place(self, task: Task, obj: Obj) -> bool:
        large = 4 * self.gc_heap.footprint(obj) > self.nursery.active.capacity
        if large or (self.crew.n_stops > 0 and not self._fits_nursery(obj)):
            obj.age = OLD
            return self.old.place(task.backlog, obj)
        obj.age = 0
        return self.nursery.place(task.backlog, obj)

    def _fits_nursery(self, obj: Obj) -> bool:
        return self.nursery.active.make_room(self.nursery.active.used + self.gc_heap.footprint(obj))

    def on_write(self, task: Task, holder: Obj, old: object, new: object) -> None:
        child = object_of(new)
        if child is not None:
            task.backlog.owe(GC, self.barrier_cycles)
            if self.nursery.remember(holder, child):
                self.barrier_hit(holder, "old, and given a young object")

    def colour(self, obj: Obj) -> str | None:
        """While the nursery is collected, old objects are black, or grey if remembered."""
        if obj.age == OLD and self.nursery.condemned and obj.reached_in != self.number:
            waiting = obj.scanned_in != self.number and obj in self.nursery.taken
            return "grey" if waiting else "black"
        return super().colour(obj)

    def make_room(self, task: Task, waiting: Obj) -> Activity:
        if waiting.age != OLD:
            yield from self.collect(task, waiting, False)
        if waiting.dead:
            yield from self.collect(task, waiting, True)

    def trace(self, full: bool) -> Activity:
        kind = "full" if full else "minor"
        self.begin_collection(kind)
        if full:
            self.marker.shade_roots(self.roots.all())
            yield from self.marker.drain()
            self.audit(self.old.objects)
            self.old.begin()
            yield from self.old.sweep(EVERYTHING)
            self._remember_all()
            self.number += 1
        yield from self._evacuate(full)
        marked, copied = self.marker.take_work(), self.nursery.take_work()
        self.end_collection(kind, [marked[i] + copied[i] for i in range(len(marked))])
        if full:
            self.due_at += self.nursery.active.capacity

    def _remember_all(self) -> None:
        """A full collection has seen every old object, so it needs no barrier's help."""
        for holder in self.old.objects:
            for value in holder.slots:
                child = object_of(value)
                if child is not None:
                    self.nursery.remember(holder, child)

    def _evacuate(self, full: bool) -> Activity:
        nursery = self.nursery
        nursery.promotion_age = 0 if full else self.promotion_age
        condemned = nursery.flip()
        nursery.shade_roots(self.roots.all())
        nursery.take_remembered()
        yield from nursery.drain()
        # The check walks the whole heap, so a safe nursery gets it only as often as that pays.
        self.unaudited += len(condemned)
        if full or self.unsafe or self.unaudited >= self.n_objects - len(condemned):
            self.unaudited = 0
            self.audit(condemned)
        survivors = self.survivors(condemned)
        if not full:
            self.stats.judged_bytes += sum([int(obj.size) for obj in condemned])
            self.stats.surviving_bytes += sum([int(obj.size) for obj in survivors])
