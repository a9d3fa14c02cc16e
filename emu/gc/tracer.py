# compiled
"""Tri-colour tracing by several threads, each with a queue of grey objects that others steal from.

In collection n an object is white while `reached_in < n`, black once `scanned_in == n`, and grey
in between.
"""

from collections import deque
from typing import Any, Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from emu.base.clock import GC
from emu.gc.collector import Collector
from emu.gc.objects import Obj, object_of
from emu.gc.workers import GcWorkers
from emu.kernel.sched.thread import Activity, Thread
from emu.vm.access import READ, WRITE
from emu.vm.backlog import Backlog

EVERYTHING: Final = 1 << 60
_BATCH: Final = 8  # objects scanned between two chances of being interrupted
_LONGEST_WAIT: Final = 64  # in steals: an idle thread looks less and less often


@mypyc_attr(allow_interpreted_subclasses=True)
class Tracer:
    """Marks. A subclass that moves objects overrides `reach` and `follow`."""

    def __init__(self, collector: Collector, workers: GcWorkers, options: dict[str, Any]) -> None:
        self.collector: Final = collector
        self.workers = workers
        self.gc_heap: Final = collector.gc_heap
        self.stats: Final = collector.stats
        self.threads: list[Thread] = workers.threads
        self.queues: list[deque[Obj]] = [deque() for _ in workers.threads]
        self.work = vec[i64]([0] * len(workers.threads))
        self.trace_cycles: i64 = options["trace_cycles"]
        self.steal_cycles: i64 = options["steal_cycles"]
        self.shaded: Final = collector.log.channel("gc.shade")
        self.scanned: Final = collector.log.channel("gc.scan")
        self.budget: i64 = 0
        self.leader_left = False  # though a barrier may still add to its queue

    def has_grey(self) -> bool:
        return any(self.queues)

    def take_work(self) -> list[int]:
        """How many objects each worker has scanned since the last call."""
        work, self.work = self.work, vec[i64]([0] * len(self.work))
        return [int(n) for n in work]

    def shade_roots(self, roots: list[Obj]) -> None:
        """Deal them out to the workers' queues. The leader pays."""
        backlog = self.threads[0].backlog
        backlog.owe(GC, self.trace_cycles * len(roots))
        for i, obj in enumerate(roots):
            self.shade(backlog, i % len(self.queues), obj)

    def shade(self, backlog: Backlog, worker: i64, obj: Obj) -> bool:
        """Turn a white object grey. False if it was not white."""
        if obj.reached_in == self.collector.number or obj.dead or obj.storage is not self.collector:
            return False
        if not self.reach(backlog, worker, obj):
            return False
        if self.shaded.note():
            self.shaded.write(self.collector.fields_of(obj), self.collector.start_seq)
        return True

    def reach(self, backlog: Backlog, worker: i64, obj: Obj) -> bool:
        """Mark and queue a white object. False if this tracer leaves it alone."""
        obj.reached_in = self.collector.number
        self.stats.marked_bytes += obj.size
        self.gc_heap.touch_header(backlog, obj, WRITE)
        self.queues[worker].append(obj)
        return True

    def scan(self, backlog: Backlog, worker: i64, obj: Obj) -> None:
        """Shade what an object refers to, and blacken it."""
        layout = obj.layout
        backlog.owe(GC, self.trace_cycles)
        self.work[worker] += 1
        for slot in range(len(obj.slots)):
            child = object_of(obj.slots[slot])
            if child is not None or layout.is_ref(slot):
                self.gc_heap.touch(backlog, obj.address + layout.offset(slot), READ)
            if child is not None:
                self.follow(backlog, worker, obj, slot, child)
        obj.scanned_in = self.collector.number
        if self.scanned.note():
            self.scanned.write(self.collector.fields_of(obj), self.collector.start_seq)

    def follow(self, backlog: Backlog, worker: i64, holder: Obj, slot: i64, child: Obj) -> None:
        """A scan has found `child` in that slot of `holder`."""
        self.shade(backlog, worker, child)

    def drain(self, budget: i64 = EVERYTHING) -> Activity:
        """Scan grey objects on all the workers, until none is left or `budget` have been."""
        self.budget, self.leader_left = budget, False
        return self.workers.together(self.share)

    def share(self, worker: int) -> Activity:
        """One worker's part of `drain`."""
        thread = self.threads[worker]
        patience = 1
        while self.budget > 0 and self.has_grey() and self._has_a_part(worker):
            if self.queues[worker] or self._steal(thread.backlog, worker):
                patience = 1
                yield from self.scan_some(thread, worker)
            else:
                yield from self.spin(thread, patience * self.steal_cycles)
                patience = min(2 * patience, _LONGEST_WAIT)
            yield
        if worker == 0:
            self.leader_left = True

    def _has_a_part(self, worker: int) -> bool:
        """A queue of one cannot be stolen, so waiting for the leader's to empty might never end."""
        return not self.leader_left or len(self.queues[worker]) > 0

    def spin(self, thread: Thread, cycles: i64) -> Activity:
        """Spend time, and then let the other threads catch up."""
        thread.backlog.owe(GC, cycles)
        yield
        thread.spins = True
        self.collector.scheduler.rotate(thread)
        yield
        thread.spins = False

    def scan_some(self, thread: Thread, worker: int) -> Activity:
        self.scan_batch(thread.backlog, worker)
        yield from ()

    def scan_batch(self, backlog: Backlog, worker: i64) -> None:
        queue = self.queues[worker]
        for _ in range(_BATCH):
            if not queue or self.budget == 0:
                return
            obj = self.next_grey(queue)
            if obj.scanned_in != self.collector.number:
                self.budget -= 1
                self.scan(backlog, worker, obj)

    def next_grey(self, queue: deque[Obj]) -> Obj:
        """Depth first, which keeps the queue short."""
        return queue.pop()

    def _steal(self, backlog: Backlog, worker: int) -> bool:
        """Take the older half of the longest queue."""
        victim = self.queues[0]
        for queue in self.queues:
            if len(queue) > len(victim):
                victim = queue
        if len(victim) < 2:
            return False
        for _ in range(len(victim) // 2):
            self.queues[worker].append(victim.popleft())
        backlog.owe(GC, self.steal_cycles)
        self.stats.n_steals += 1
        return True
