# compiled
"""Tracing that copies each object it reaches out of a from-space (Cheney, 1970)."""

from collections import deque
from typing import Any

from mypy_extensions import i64, mypyc_attr

from emu.base.clock import GC, HEAP
from emu.base.events import Record
from emu.gc import verifier
from emu.gc.collector import Collector
from emu.gc.objects import Obj, object_of
from emu.gc.spaces import semispaces
from emu.gc.tracer import Tracer
from emu.gc.workers import GcWorkers
from emu.kernel.sched.thread import Activity, Thread
from emu.vm.access import WRITE
from emu.vm.backlog import Backlog


@mypyc_attr(allow_interpreted_subclasses=True)
class Evacuator(Tracer):
    """It owns two semispaces. New objects go in `active`, which is the to-space once flipped."""

    def __init__(
        self, collector: Collector, workers: GcWorkers, options: dict[str, Any], each: i64
    ) -> None:
        super().__init__(collector, workers, options)
        self.active, self.spare = semispaces(collector.gc_heap, each)
        collector.spaces += [self.active, self.spare]
        self.objects: list[Obj] = []  # in `active`, in address order
        self.condemned: list[Obj] = []  # in `spare`, while a collection lasts
        collector.listers.append(lambda: self.objects + self.condemned)
        self.racy: bool = not options["atomic_forwarding"]
        self.n_duplicated: i64 = 0  # bytes, in this collection
        self.n_started: i64 = 0
        self.in_flight: i64 = 0  # objects taken from a queue, and not yet scanned

    def place(self, backlog: Backlog, obj: Obj) -> bool:
        obj.address = self.active.take(backlog, HEAP, obj)
        if obj.address:
            self.objects.append(obj)
        return obj.address != 0

    def flip(self) -> list[Obj]:
        """Start a collection, and give the objects of the from-space."""
        self.active, self.spare = self.spare, self.active
        self.active.used = 0
        self.active.in_reserve, self.spare.in_reserve = False, True
        self.n_duplicated = self.n_started = 0
        self.condemned, self.objects = self.objects, []
        return self.condemned

    def take_work(self) -> list[int]:
        self.condemned = []  # the collection is over
        return Tracer.take_work(self)

    def reach(self, backlog: Backlog, worker: i64, obj: Obj) -> bool:
        if not self.spare.holds(obj):
            return False
        obj.reached_in = self.collector.number
        self.gc_heap.touch_header(backlog, obj, WRITE)  # the forwarding address
        self.gc_heap.move(backlog, obj, self.destination(backlog, obj))
        self.stats.copied_bytes += obj.size
        self.queues[worker].append(obj)
        return True

    def destination(self, backlog: Backlog, obj: Obj) -> i64:
        self.objects.append(obj)
        return self.active.take(backlog, GC, obj)

    def follow(self, backlog: Backlog, worker: i64, holder: Obj, slot: i64, child: Obj) -> None:
        self.shade(backlog, worker, child)
        if child.reached_in == self.collector.number and child.storage is self.collector:
            self.gc_heap.rewrite(backlog, holder, slot)

    def next_grey(self, queue: deque[Obj]) -> Obj:
        """Breadth first, as a scan of the to-space would go."""
        return queue.popleft()

    def share(self, worker: int) -> Activity:
        """Threads that may race start together, so that it does not matter who woke first."""
        if self.racy:
            yield
            self.n_started += 1
            while self.n_started < len(self.threads):
                yield from self.spin(self.threads[worker], self.steal_cycles)
        yield from Tracer.share(self, worker)

    def scan_some(self, thread: Thread, worker: int) -> Activity:
        if self.racy:
            yield from self._scan_racing(thread, worker)
        else:
            self.scan_batch(thread.backlog, worker)

    def _scan_racing(self, thread: Thread, worker: int) -> Activity:
        """Test each forwarding address, and only later set it, with no compare-and-swap."""
        holder = self.queues[worker].popleft()
        unforwarded = [slot for slot in range(len(holder.slots)) if self._is_white(holder, slot)]
        self.in_flight += 1
        yield from self.spin(thread, 2 * self.steal_cycles)
        self.in_flight -= 1
        copies: dict[Obj, Obj] = {}
        for slot in unforwarded:
            child = holder.slots[slot]
            if isinstance(child, Obj) and not self._is_white(holder, slot):
                if child not in copies:
                    copies[child] = self._duplicate(thread.backlog, worker, holder, child)
                holder.slots[slot] = copies[child]
        self.scan(thread.backlog, worker, holder)

    def has_grey(self) -> bool:
        return self.in_flight > 0 or any(self.queues)

    def _is_white(self, holder: Obj, slot: int) -> bool:
        child = object_of(holder.slots[slot])
        return child is not None and not child.dead and self.spare.holds(child)

    def _duplicate(self, backlog: Backlog, worker: int, holder: Obj, original: Obj) -> Obj:
        """The second copy that the loser of a race makes, if the to-space can spare the room."""
        size = self.gc_heap.footprint(original)
        if not self.active.make_room(self.spare.used + self.n_duplicated + size):
            return original
        self.n_duplicated += size
        copy = Obj(original.layout, original.count, self.collector, i64(original.line))
        for slot in range(len(original.slots)):
            copy.slots[slot] = original.slots[slot]
        copy.address, copy.reached_in, copy.dead = original.address, original.reached_in, False
        self.objects.append(copy)
        self.gc_heap.move(backlog, copy, self.active.take(backlog, GC, copy))
        self.collector.enter(copy)
        self.queues[worker].append(copy)
        story = (
            f"was copied twice, to {original.address:#x} and {copy.address:#x}, by two threads "
            f"that each saw it unforwarded; {holder.describe()} has the second copy"
        )
        steps: list[Record] = [{"line": original.line, "what": "allocated"}]
        verifier.lost(original, story, {"steps": steps}, self.stats, self.collector.log)
        return copy
