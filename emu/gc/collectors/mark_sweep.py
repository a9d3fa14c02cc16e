# compiled
"""Tri-colour mark and sweep (McCarthy, 1960; Dijkstra and others, 1978), in five modes.

A cycle is a run of small pieces of work. A mode decides who asks for the next, and which stop the
world:

    mode                           first roots   marking, sweeping        end of marking
    stop_the_world                 ------------------- all in one pause -------------------
    incremental                    a pause       pauses, as it allocates  short pauses, retried
    concurrent                     each thread   beside the program       no pause
    mostly_concurrent              a pause       beside the program       a pause, to the end
    mostly_concurrent_incremental  a pause       beside it, and pauses    short pauses, retried
                                                 if that falls behind
"""

from functools import partial
from typing import Any, ClassVar, Final

from mypy_extensions import i32, i64, mypyc_attr

from emu.base.clock import GC
from emu.base.plugins import Option
from emu.base.scalars import Integer
from emu.gc import tracing
from emu.gc.barriers import Barrier
from emu.gc.gc_heap import GcHeap
from emu.gc.invariants import InvariantChecker
from emu.gc.objects import Obj
from emu.gc.sweeper import Sweeper
from emu.gc.tracer import EVERYTHING, Tracer
from emu.gc.tracing import CONCURRENT, INCREMENTAL, MOSTLY_CONCURRENT, STOP_THE_WORLD
from emu.kernel.process.process import Process
from emu.kernel.sched.queues import WaitQueue
from emu.kernel.sched.thread import Activity
from emu.runtime.task import Task

_IDLE: Final = 0
_MARKING: Final = 1
_SWEEPING: Final = 2
_MOST_RETRIES: Final = 4  # at ending the marking in a short pause


@mypyc_attr(allow_interpreted_subclasses=True)
class MarkSweep(tracing.TracingCollector):
    summary: ClassVar[str] = "Marks what is reachable and frees the rest, over any allocator."
    options: ClassVar[dict[str, Option]] = {
        **tracing.TRACING_OPTIONS,
        **tracing.SWEEP_OPTIONS,
        **tracing.BARRIER_OPTIONS,
        "slice": Option(Integer(1), 100, "Objects marked or swept in one piece of a cycle."),
    }

    def __init__(self, process: Process, name: str, gc_heap: GcHeap, **options: Any) -> None:
        super().__init__(process, name, gc_heap, **options)
        self.mode: str = options["mode"]
        self.slice: i64 = options["slice"]
        self.tracer = Tracer(self, self.crew, options)
        self.barrier = Barrier(self.tracer, options)
        self.invariants = InvariantChecker(self.tracer, self.barrier.rescan_roots)
        self.sweeper = Sweeper(self, self.crew, gc_heap.config.max, options["sweep_cycles"])
        self.phase: i64 = _IDLE
        self.scripted = False  # the open cycle moves only by `gc.step`
        self.unscanned: list[Task] = []
        self.n_retries = 0
        self.wanted: i32 = 0  # the workers go on unasked until this many cycles have ended
        self.waiting = WaitQueue(f"a collection of {name}")
        # Pacing: a piece of work is owed for each `pace` bytes allocated.
        self.pace: i64 = 0
        self.n_owed: i64 = 0
        # In `used`: a third of the room that the cycle began with has gone.
        self.stall_above: i64 = 0
        self.stalled = WaitQueue(f"the collector of {name} to catch up")
        self.stalled_at = -1
        self.borrowed = False  # a mutator has yielded its core to the workers
        self._set_trigger()

    @staticmethod
    def objection(options: dict[str, Any], scripted: bool) -> tuple[str, str] | None:
        if options["mode"] == STOP_THE_WORLD and not scripted:
            return tracing.only_stops_the_world(options)
        return None

    def place(self, task: Task, obj: Obj) -> bool:
        if self.phase == _MARKING and self.barrier.allocate_black:
            obj.reached_in = obj.scanned_in = self.number
        return self.sweeper.place(task.backlog, obj)

    def on_read(self, task: Task, holder: Obj, value: object) -> None:
        self.barrier.on_read(task, holder, value)

    def on_write(self, task: Task, holder: Obj, old: object, new: object) -> None:
        self.barrier.on_write(task, holder, old, new)

    def published(self, task: Task, obj: Obj, holder: Obj | None) -> None:
        super().published(task, obj, holder)
        if self.unscanned:
            self.barrier.on_publish(task, obj)

    def referenced(self, task: Task, obj: Obj) -> None:
        self._check_invariants(task, self.log.line)

    def unreferenced(self, task: Task, obj: Obj) -> None:
        """A frame that is ending still has its variables, so look again after the step too."""
        self._check_invariants(task, self.log.line)
        if task.when_paid is None and task.alive:
            task.when_paid = partial(self._check_invariants, task, self.log.line)
            task.backlog.owe(GC, 0)

    def _check_invariants(self, task: Task, line: int) -> None:
        if self.counts:
            self.invariants.check(task, line, self.unscanned)

    # The pieces of a cycle, which the leading worker runs.

    def _begin(self, leave_unscanned: list[Task]) -> Activity:
        self.begin_collection("full")
        self.phase, self.watches = _MARKING, True
        self.counts = self.scripted or not self.barrier.is_safe  # to check the invariants
        self.unscanned, self.n_retries = leave_unscanned, 0
        self.tracer.shade_roots(self.roots.shared())
        for task in self.roots.tasks.living:
            if task not in leave_unscanned:
                self.tracer.shade_roots(self.roots.of_stack(task))
        yield

    def _scan_stack(self, task: Task) -> Activity:
        if task in self.unscanned:
            self.unscanned.remove(task)
        self.tracer.shade_roots(self.roots.of_stack(task))
        yield

    def _end_marking(self, budget: i64) -> Activity:
        """Marking goes on if `budget` is not enough."""
        while self.unscanned:
            yield from self._scan_stack(self.unscanned[0])
        if self.barrier.rescan_roots:
            yield from self.tracer.drain(budget)
            self.tracer.shade_roots(self.roots.all())
        if self.tracer.has_grey():
            yield from self.tracer.drain(budget)
        self.n_retries += 1
        if not self.tracer.has_grey():
            self.phase, self.watches, self.counts = _SWEEPING, False, False
            self.audit(self.sweeper.objects)
            self.sweeper.begin()

    def _sweep(self, budget: i64) -> Activity:
        yield from self.sweeper.sweep(budget)
        if not self.sweeper.unswept:
            self.phase, self.scripted, self.n_owed = _IDLE, False, 0
            self.end_collection("full", self.tracer.take_work())
            self._set_trigger()
            if self.number >= self.wanted:
                self.crew.wake_all(self.waiting)
            self._end_stall()

    def _finish(self) -> Activity:
        if self.phase == _MARKING:
            yield from self._end_marking(EVERYTHING)
        if self.phase == _SWEEPING:
            yield from self._sweep(EVERYTHING)

    def trace(self, full: bool) -> Activity:
        yield from self._finish()
        yield from self._begin([])
        yield from self._finish()

    def _piece(self) -> Activity:
        """The next piece of an open cycle."""
        self.n_owed -= 1
        if self.phase == _SWEEPING:
            yield from self._sweep(self.slice)
        elif self.phase == _IDLE:
            return
        elif self.tracer.has_grey():
            yield from self.tracer.drain(self.slice)
        elif self.unscanned:
            yield from self.crew.one_paused(self.unscanned[0], self._scan_stack(self.unscanned[0]))
        elif self.mode == CONCURRENT and not self.barrier.rescan_roots:
            yield from self._end_marking(self.slice)
        else:
            whole = self.mode in (CONCURRENT, MOSTLY_CONCURRENT) or self.n_retries >= _MOST_RETRIES
            budget = EVERYTHING if whole else int(self.slice)
            yield from self.crew.paused("final mark", self._end_marking(budget))

    def _open(self) -> Activity:
        if self.phase != _IDLE:
            return
        room = self._room()
        self.pace = min(room, self.used) // 4 // (2 * self.n_objects // self.slice + 4) + 1
        self.stall_above = self.used + room // 3
        self.due_at = self.used + self.pace
        if self.mode == CONCURRENT and self.barrier.stacks_one_by_one:
            yield from self._begin(list(self.roots.tasks.living))
        else:
            yield from self.crew.paused("initial mark", self._begin([]))

    def _set_trigger(self) -> None:
        """A cycle that runs beside the program must start while there is still room."""
        if self.mode != STOP_THE_WORLD:
            self.due_at = min(self.due_at, self.used + self._room() // 2)

    def _room(self) -> i64:
        """How far `used` can still rise, if the allocator goes on wasting the share that it has."""
        space = self.sweeper.space
        taken: i64 = space.extent() - sum(space.free_lengths())
        left = max(space.capacity - taken, 0)
        if self.used == 0:
            return left // 2
        return int(left) * int(self.used) // int(max(taken, self.used))

    # Who asks for them.

    def background(self) -> Activity | None:
        if self.phase == _IDLE:
            return self._open() if self.number < self.wanted else None
        if self.scripted or (self.mode == INCREMENTAL and self.number > self.wanted):
            return None
        return self._slice_and_rest() if self.mode == INCREMENTAL else self._beside_the_program()

    def _beside_the_program(self) -> Activity:
        yield from self._piece()
        yield
        self._end_stall()
        if self.borrowed and self.n_owed <= 0:
            self.borrowed = False
            self.scheduler.rotate(self.crew.leader)

    def _slice_and_rest(self) -> Activity:
        """While a thread waits in `gc.collect`, the others get as long as each slice took."""
        start = self.scheduler.now()
        yield from self.crew.paused("slice", self._piece())
        if len(self.roots.tasks.living) > 1 and not self.crew.requests:
            self.scheduler.sleep_until(self.crew.leader, 2 * self.scheduler.now() - start)

    def relieve(self, task: Task, waiting: Obj) -> Activity:
        if self.scripted:
            self.due_at = EVERYTHING
        elif self.mode == STOP_THE_WORLD:
            yield from self.collect(task, waiting, True)
        elif self.mode == INCREMENTAL and self.phase == _IDLE:
            yield from self.crew.stop_for(task, "initial mark", self._open())
        elif self._outruns():
            yield from self._stall(task)
        else:
            yield from self._keep_pace(task)

    def _outruns(self) -> bool:
        unhelped = self.mode in (CONCURRENT, MOSTLY_CONCURRENT)
        return unhelped and self.phase != _IDLE and self.used > self.stall_above

    def _keep_pace(self, task: Task) -> Activity:
        self.due_at = self.used + self.pace
        self.n_owed += 1
        if self.phase == _IDLE:
            self.wanted = max(self.wanted, self.number + 1)
        helps = self.mode == tracing.MOSTLY_CONCURRENT_INCREMENTAL and self.phase != _IDLE
        if self.mode == INCREMENTAL or (helps and self.n_owed > 1):
            yield from self.crew.stop_for(task, "slice", self._piece())
        elif not helps:
            self.borrowed = True
            self.crew.wake_leader(task)
            self.scheduler.rotate(task.thread)
            yield

    def _stall(self, task: Task) -> Activity:
        """Hold each thread that allocates, and no other, until the current piece has ended."""
        if self.stalled_at < 0:
            self.stalled_at = self.scheduler.now()
        self.scheduler.wait_in(task.thread, self.stalled)
        self.crew.wake_leader(task)
        yield

    def _end_stall(self) -> None:
        if self.stalled_at >= 0:
            self.stats.pause_ended(self.name, "stall", self.stalled_at)
            self.stalled_at = -1
            self.crew.wake_all(self.stalled)

    def reclaim(self, obj: Obj) -> None:
        super().reclaim(obj)
        size = self.gc_heap.footprint(obj)
        self.due_at -= size  # so that sweeping does not slow the pace
        self.stall_above -= size // 2  # so that the next cycle starts with room

    def make_room(self, task: Task, waiting: Obj) -> Activity:
        if self.phase != _IDLE:
            yield from self.crew.stop_for(
                task, "out of room", self._finish_and_admit(task, waiting)
            )
        if waiting.dead:
            yield from super().collect(task, waiting, True)

    def _finish_and_admit(self, task: Task, waiting: Obj) -> Activity:
        yield from self._finish()
        self.admit(task, waiting)

    def collect(self, task: Task, waiting: Obj | None, full: bool) -> Activity:
        if self.mode == STOP_THE_WORLD:
            yield from super().collect(task, waiting, True)
            return
        self.scripted = False
        self.wanted = self.number + 1
        self.scheduler.wait_in(task.thread, self.waiting)
        self.crew.wake_leader(task)
        yield

    # A scripted cycle.

    def open_cycle(self, task: Task, unscanned: list[str]) -> Activity:
        return self.crew.stop_for(task, "initial mark", self._open_scripted(unscanned))

    def _open_scripted(self, names: list[str]) -> Activity:
        yield from self._finish()
        self.scripted = True
        yield from self._begin([t for t in self.roots.tasks.living if t.thread.name in names])

    def step_cycle(
        self, task: Task, n_objects: int, obj: Obj | None, stack: Task | None
    ) -> Activity:
        return self.crew.stop_for(task, "slice", self._step_scripted(n_objects, obj, stack))

    def _step_scripted(self, n_objects: int, obj: Obj | None, stack: Task | None) -> Activity:
        if self.phase != _MARKING:
            yield from self._open_scripted([])
        if stack is not None:
            yield from self._scan_stack(stack)
        elif obj is None:
            yield from self.tracer.drain(n_objects)
        elif obj.storage is self and not obj.dead:
            self.tracer.shade(self.crew.leader.backlog, 0, obj)
            self.tracer.scan(self.crew.leader.backlog, 0, obj)

    def close_cycle(self, task: Task) -> Activity:
        return self.crew.stop_for(task, "final mark", self._finish())
