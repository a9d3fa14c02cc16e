# compiled
"""A thread as the scheduler sees it, and the core that it runs on."""

from collections.abc import Generator
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from emu.base.clock import COMPUTE, END_OF_TIME, MEMORY, Clock, new_counters
from emu.base.errors import InvariantError, Panic
from emu.kernel.sched.timers import Timer
from emu.vm.backlog import Backlog
from emu.vm.hardware.mmu import Mmu
from emu.vm.spaces.space import AddressSpace

# Work that takes time. Each `yield` pays what the thread owes, and waits if it has been blocked.
Activity = Generator[None, None, Any]

BLOCKED: Final = 0
READY: Final = 1
RUNNING: Final = 2
YIELDING: Final = 3  # still on its core, and its turn is over
SUSPENDED: Final = 4
DEAD: Final = 5

NEVER: Final = -1


@mypyc_attr(allow_interpreted_subclasses=True)
class Body:
    """What a thread does."""

    def advance(self, clock: Clock) -> None:
        """Do some work, stopping by the horizon or as soon as something is owed."""
        raise NotImplementedError

    def advance_if_free(self, clock: Clock) -> bool:
        """With nothing owed, do the next thing only if beginning it takes no time. True if so."""
        return False

    def fault(self, panic: Panic) -> None:
        """One of the thread's accesses failed."""
        raise InvariantError(f"a kernel thread faulted: {panic.cause}")

    def abandon(self) -> None:
        """The thread has been killed, and this body will not advance again."""


class Routine(Body):
    """A body written as a generator. It must end by blocking or retiring its thread."""

    def __init__(self, activity: Activity) -> None:
        self.activity = activity

    def advance(self, clock: Clock) -> None:
        next(self.activity, None)


@mypyc_attr(allow_interpreted_subclasses=True)
class Wait:
    """Something that threads wait for."""

    def __init__(self, description: str) -> None:
        self.description = description

    def describe(self) -> str:
        """Completes "waits for ...", for the log and for a deadlock's report."""
        return self.description

    def withdraw(self, thread: "Thread") -> None:
        """The thread has stopped waiting, for whatever reason."""

    def reorder(self, thread: "Thread", old_priority: i64) -> None:
        """A waiting thread's priority has changed."""

    def recheck(self) -> None:
        """A thread that waits for this, or was woken to claim it, was suspended or resumed."""


@final
class Thread:
    def __init__(self, name: str, priority: i64, space: AddressSpace | None = None) -> None:
        self.name = name
        self.priority = priority
        self.own_priority = priority  # without any that it inherits
        self.space = space  # None for the kernel's threads, which run in any
        self.body = Body()
        self.backlog = Backlog()
        self.counters: vec[i64] = new_counters()
        self.line: i64 = 0  # of the scenario step that it is in
        self.state: i64 = BLOCKED
        self.suspensions: i64 = 0
        self.slice_left: i64 = 0
        self.blocked_at: i64 = 0
        self.not_before: i64 = 0  # a core that is ahead of the others may have run or woken it
        self.urgent = False  # the kernel server, or exiting: no policy but Symbian's holds it up
        self.spins = False  # it has given up its turn only to wait for another thread
        self.tickets: int = priority  # its share of the processor, for a policy that deals in those
        self.place: i64 = 0  # among its equals in a ranked queue
        self.kept_core_at: i64 = (
            NEVER  # that queue's count of changes, when it last could not preempt
        )
        self.since: i64 = 0  # when its wait began, if it is blocked, ready or suspended
        self.arrival: i64 = NEVER  # when it was first ready
        self.first_run: i64 = NEVER
        self.completion: i64 = NEVER
        self.cpu_time: i64 = 0  # on a core, switches aside
        self.waited: i64 = 0  # while ready, up to `since`
        self.core: Core | None = None
        self.wait: Wait | None = None
        self.alarm: Timer | None = None  # ends the wait
        self.wake_code: i64 = 0  # how the wait ended, where it can end in several ways
        self.locks: list[Wait] = []  # those that it holds
        self.offered: Wait | None = None  # a lock that it has been woken to claim

    def ran(self, start: i64, end: i64) -> None:
        """Count time on a core. A slice that was filled by blocking is spent only from then on."""
        self.cpu_time += end - start
        if self.state != BLOCKED:
            self.slice_left -= end - max(start, self.blocked_at)

    def owes_nothing(self, now: i64) -> bool:
        """`backlog.pending` outlasts the last debt, until the thread next runs."""
        backlog = self.backlog
        has_accesses = backlog.batch.position < backlog.batch.count or backlog.source is not None
        return backlog.total_cycles == 0 and backlog.stalled_until <= now and not has_accesses

    def work_done(self) -> int:
        """The cycles that it has spent which no schedule can change."""
        return int(self.counters[COMPUTE] + self.counters[MEMORY])

    def times(self, now: i64) -> dict[str, int]:
        """Its turnaround, response and waiting times. What is not over yet counts up to `now`."""
        if self.arrival == NEVER:
            return {"turnaround": 0, "response": 0, "waiting": 0}
        completion = now if self.completion == NEVER else self.completion
        first_run = now if self.first_run == NEVER else self.first_run
        waiting = self.waited
        if self.state == READY:
            waiting += now - self.since
        return {
            "turnaround": int(completion - self.arrival),
            "response": int(first_run - self.arrival),
            "waiting": int(waiting),
        }


@final
class Faulted(Body):
    """Stands in for a body whose access has failed, so that telling it is an action of its own."""

    def __init__(self, thread: Thread, panic: Panic) -> None:
        self.thread = thread
        self.body = thread.body
        self.panic = panic

    def advance(self, clock: Clock) -> None:
        self.thread.body = self.body
        self.body.fault(self.panic)

    def advance_if_free(self, clock: Clock) -> bool:
        self.advance(clock)
        return True

    def abandon(self) -> None:
        self.body.abandon()


@final
class Core:
    def __init__(self, clock: Clock, mmu: Mmu, null: Thread) -> None:
        self.clock = clock
        self.mmu = mmu
        self.null = null
        self.current = null
        self.space: AddressSpace | None = None
        self.jitter_at: i64 = END_OF_TIME
        self.idle = True  # its null thread is waiting for an interrupt
        self.idled: i64 = 0  # the latest cycles on its clock, which no thread has been charged yet
        self.due: i64 = 0  # when it next acts, which is after `clock.now` while it coasts
        self.resumed: Thread | None = None  # the last whose SimPy process was resumed for it
        self.may_go_on = False  # its thread may finish what takes no time before it is preempted
