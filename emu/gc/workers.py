# compiled
"""A collector's kernel threads, and stopping the world for them."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from emu.base.clock import Clock
from emu.base.errors import Panic
from emu.gc.stats import GcStats
from emu.kernel.kernel import kernel_of
from emu.kernel.process import exits
from emu.kernel.process.process import Process
from emu.kernel.sched.queues import WaitQueue
from emu.kernel.sched.thread import READY, Activity, Routine, Thread, Wait
from emu.runtime.shared import Tasks
from emu.runtime.task import Task

_IDLE = Wait("work for the collector")
_HELPERS = Wait("the other collector threads")


class _Collection(NamedTuple):
    job: Activity
    done: WaitQueue


class _GcThreadBody(Routine):
    """A collector that meets a corrupt heap, or no memory, takes its process down."""

    def __init__(self, activity: Activity, process: Process) -> None:
        super().__init__(activity)
        self.process = process

    def advance(self, clock: Clock) -> None:
        try:
            next(self.activity, None)
        except Panic as panic:
            self.fault(panic)

    def fault(self, panic: Panic) -> None:
        main = self.process.threads[self.process.image.threads[0].name]
        in_collector = Panic(panic.category, panic.reason, f"in the collector, {panic.cause}")
        kernel_of(self.process).lifecycle.end_thread(main, exits.panicked(in_collector))


class GcWorkers:
    """Thread 0 leads: it takes requests in order, and between them does `background` work.

    The threads run in their process's address space, at the priority of the thread that last asked
    for anything.
    """

    def __init__(
        self, process: Process, heap: str, n_workers: int, background: Callable[[], Activity | None]
    ) -> None:
        kernel = kernel_of(process)
        self.heap = heap
        self.scheduler = kernel.scheduler
        self.stats = kernel.attached(GcStats)
        self.tasks = process.attached(Tasks)
        self.background = background
        self.requests: deque[_Collection] = deque()
        self.shares: list[Activity | None] = [None] * n_workers
        self.n_stops = 0
        self.pause = ("", 0)  # the kind and start of the one in progress
        self.threads = [self._thread(process, f"{heap}.{i}", i) for i in range(n_workers)]
        self.leader = self.threads[0]
        self.tasks.at_death.append(self._shut_down)

    def _thread(self, process: Process, name: str, index: int) -> Thread:
        thread = Thread(name, 1, process.space)
        thread.body = _GcThreadBody(self._help(thread, index) if index else self._lead(), process)
        own = kernel_of(process).own_threads
        if name in own:
            thread.counters = own[name].counters
            if own[name].state == READY:  # too low in priority ever to have retired
                self.scheduler.suspend(own[name])
        own[name] = thread
        self.scheduler.admit(thread)
        return thread

    # For mutators.

    def stop_for(self, task: Task, kind: str, job: Activity) -> Activity:
        """Stop the world now, and wait while the workers do a job."""
        request = _Collection(job, WaitQueue(f"the collector of {self.heap}"))
        self.requests.append(request)
        self.scheduler.wait_in(task.thread, request.done)
        self._stop(kind)
        self.wake_leader(task)
        yield

    def wake_leader(self, task: Task) -> None:
        """Have the leader look for work, with every worker at the priority of `task`."""
        for thread in self.threads:
            self.scheduler.set_priority(thread, task.thread.priority)
        if self.leader.wait is not _HELPERS:
            self.scheduler.wake(self.leader)

    # For jobs, which the leader runs.

    def paused(self, kind: str, job: Activity) -> Activity:
        """Do a job while the world is stopped."""
        self._stop(kind)
        yield from job
        yield
        self._restart()

    def one_paused(self, task: Task, job: Activity) -> Activity:
        """Do a job while just one thread is stopped."""
        start = self.scheduler.now()
        self.scheduler.suspend(task.thread)
        yield from job
        yield
        self.scheduler.resume(task.thread)
        self.stats.pause_ended(self.heap, "stack", start)

    def together(self, share: Callable[[int], Activity]) -> Activity:
        """Have each thread do `share(its index)`, and wait for them all."""
        for index, thread in enumerate(self.threads[1:], 1):
            self.shares[index] = share(index)
            self.scheduler.wake(thread)
        yield from share(0)
        while any(self.shares):
            self.scheduler.block(self.leader, _HELPERS)
            yield

    def wake_all(self, queue: WaitQueue) -> None:
        for thread in queue.waiters.threads():
            self.scheduler.wake(thread)

    def _lead(self) -> Activity:
        while True:
            if self.requests:
                request = self.requests.popleft()
                yield from request.job
                yield
                self._restart()
                self.wake_all(request.done)
            elif (job := self.background()) is not None:
                yield from job
            else:
                self.scheduler.block(self.leader, _IDLE)
            yield

    def _help(self, thread: Thread, index: int) -> Activity:
        while True:
            yield from self.shares[index] or ()
            yield
            self.shares[index] = None
            if self.leader.wait is _HELPERS and not any(self.shares):
                self.scheduler.wake(self.leader)
            self.scheduler.block(thread, _IDLE)
            yield

    def _stop(self, kind: str) -> None:
        self.n_stops += 1
        if self.n_stops == 1:
            self.pause = (kind, self.scheduler.now())
            self.tasks.stop()

    def _restart(self) -> None:
        self.n_stops -= 1
        if self.n_stops == 0:
            self.tasks.restart()
            self.stats.pause_ended(self.heap, *self.pause)

    def _shut_down(self) -> None:
        if self.n_stops:
            self.n_stops = 1
            self._restart()
        for thread in self.threads:
            thread.backlog.cancel()
            thread.space = None
            thread.body = Routine(self._retire(thread))
            if thread.wait is not _IDLE:
                self.scheduler.wake(thread)

    def _retire(self, thread: Thread) -> Activity:
        self.scheduler.retire(thread)
        yield
