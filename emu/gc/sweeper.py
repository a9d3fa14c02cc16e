# compiled
"""Sweeping a free-list space, all at once or a piece at a time."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import GC, HEAP
from emu.gc.collector import Collector
from emu.gc.objects import Obj
from emu.gc.spaces import FreeListSpace
from emu.gc.tracer import EVERYTHING
from emu.gc.workers import GcWorkers
from emu.kernel.sched.thread import Activity
from emu.vm.access import READ
from emu.vm.backlog import Backlog

_BATCH: Final = 16


@final
class Sweeper:
    """It goes from the newest object to the oldest, which mostly means downwards through memory.

    A free list kept in address order then takes each freed cell near its head.
    """

    def __init__(
        self, collector: Collector, workers: GcWorkers, limit: i64, sweep_cycles: i64
    ) -> None:
        self.collector: Final = collector
        self.workers = workers
        self.space: Final = FreeListSpace(collector.gc_heap, limit)
        collector.spaces.append(self.space)
        self.sweep_cycles = sweep_cycles
        self.objects: list[Obj] = []  # placed since the last sweep began, or passed by it
        self.unswept: list[Obj] = []
        self.kept: list[Obj] = []
        self.budget: i64 = 0
        collector.listers.append(lambda: self.objects + self.unswept + self.kept)

    def place(self, backlog: Backlog, obj: Obj) -> bool:
        """As `Collector.place`."""
        obj.address = self.take(backlog, HEAP, obj)
        return obj.address != 0

    def take(self, backlog: Backlog, part: i64, obj: Obj) -> i64:
        """As `Space.take`. The object is then among those that the next sweep passes."""
        address = self.space.take(backlog, part, obj)
        if address:
            self.objects.append(obj)
        return address

    def begin(self) -> None:
        """Call it when marking has ended. Objects placed from now on are not swept this time."""
        self.unswept, self.objects = self.objects, []

    def sweep(self, budget: i64 = EVERYTHING) -> Activity:
        """Pass `budget` objects at most, and free the white. It is over when `unswept` is empty."""
        self.budget = budget
        yield from self.workers.together(self._share)
        if not self.unswept:
            self.kept.reverse()
            self.objects, self.kept = self.kept + self.objects, []

    def _share(self, worker: int) -> Activity:
        backlog: Backlog = self.workers.threads[worker].backlog
        while self.unswept and self.budget > 0:
            self._sweep_batch(backlog)
            yield

    def _sweep_batch(self, backlog: Backlog) -> None:
        collector = self.collector
        for _ in range(min(_BATCH, len(self.unswept), self.budget)):
            obj = self.unswept.pop()
            self.budget -= 1
            backlog.owe(GC, self.sweep_cycles)
            collector.gc_heap.touch_header(backlog, obj, READ)
            if obj.reached_in == collector.number:
                self.kept.append(obj)
            else:
                collector.reclaim(obj)
                self.space.give_back(backlog, GC, obj)
