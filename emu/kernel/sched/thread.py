# compiled
"""A thread as the scheduler sees it, and the core that it runs on."""

from collections.abc import Generator
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from emu.base.clock import END_OF_TIME, Clock, new_account
from emu.base.errors import InvariantError, Panic
from emu.vm.backlog import Backlog
from emu.vm.mmu import Mmu
from emu.vm.space import AddressSpace

# Work that takes time. Each `yield` pays what the thread owes, and waits if it has been blocked.
Activity = Generator[None, None, Any]

BLOCKED: Final = 0
READY: Final = 1
RUNNING: Final = 2
YIELDING: Final = 3  # still on its core, and bound for the tail of its level
SUSPENDED: Final = 4
DEAD: Final = 5


@mypyc_attr(allow_interpreted_subclasses=True)
class Body:
    """What a thread does."""

    def advance(self, clock: Clock) -> None:
        """Do some work, stopping by the horizon or as soon as something is owed."""
        raise NotImplementedError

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
class Timer:
    def __init__(self, action: Any, keeps_alive: bool) -> None:
        self.action = action
        self.keeps_alive = keeps_alive  # the run cannot end while it is pending
        self.pending = True


@final
class Thread:
    def __init__(self, name: str, priority: i64, space: AddressSpace | None = None) -> None:
        self.name = name
        self.priority = priority
        self.own_priority = priority  # without any that it inherits
        self.space = space  # None for the kernel's threads, which run in any
        self.body = Body()
        self.backlog = Backlog()
        self.account: vec[i64] = new_account()
        self.line: i64 = 0  # of the scenario step that it is in
        self.state: i64 = BLOCKED
        self.suspensions: i64 = 0
        self.slice_left: i64 = 0
        self.not_before: i64 = 0  # a core that is ahead of the others may have run or woken it
        self.core: Core | None = None
        self.wait: Wait | None = None
        self.alarm: Timer | None = None  # ends the wait
        self.wake_code: i64 = 0  # how the wait ended, where it can end in several ways
        self.locks: list[Wait] = []  # those that it holds
        self.offered: Wait | None = None  # a lock that it has been woken to claim
        self.turn: Any = None  # the SimPy event that its process is waiting on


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
