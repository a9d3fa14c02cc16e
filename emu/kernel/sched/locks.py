# compiled
"""The lock behind mutexes and shared heaps, and priority inheritance."""

from typing import Final, final

from mypy_extensions import i64

from emu.kernel.sched.queues import WaitQueue
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Thread

MAX_CHAIN: Final = 10  # how many holders in a row one waiter can raise


@final
class Lock(WaitQueue):
    """There is no hand-over: the best waiter is woken, and must claim the lock when it runs."""

    def __init__(self, description: str, scheduler: Scheduler, inherits: bool = False) -> None:
        super().__init__(description)
        self.scheduler = scheduler
        self.inherits = inherits
        self.holder: Thread | None = None

    def describe(self) -> str:
        held = f", held by {self.holder.name}" if self.holder is not None else ""
        return self.description + held

    def claim(self, thread: Thread) -> bool:
        """Take the lock; or else block the thread, which must claim it again when woken."""
        thread.offered = None
        taken = self.holder is None
        if taken:
            self.holder = thread
            thread.locks.append(self)
        else:
            self.scheduler.wait_in(thread, self)
        self._lend()
        return taken

    def release(self) -> Thread | None:
        """Gives the waiter that was woken, if one was."""
        holder = self.holder
        assert holder is not None
        holder.locks.remove(self)
        self.holder = None
        woken = self._offer()
        if self.inherits:
            _settle(self.scheduler, holder)
        return woken

    def withdraw(self, thread: Thread) -> None:
        self.waiters.remove(thread, thread.priority)
        self._lend()

    def recheck(self) -> None:
        self._offer()
        self._lend()

    def _offer(self) -> Thread | None:
        waiter = self.waiters.first_awake() if self.holder is None else None
        if waiter is not None:
            self.scheduler.wake(waiter)
            waiter.offered = self
        return waiter

    def _lend(self) -> None:
        if self.inherits and self.holder is not None:
            _settle(self.scheduler, self.holder)


def set_own_priority(scheduler: Scheduler, thread: Thread, priority: i64) -> None:
    """Set the level that a thread has when it inherits none."""
    thread.own_priority = priority
    _settle(scheduler, thread)


def release_all(thread: Thread) -> None:
    """Give up a dying thread's locks, and its place at any that it was woken to claim."""
    while thread.locks:
        lock = thread.locks[-1]
        assert isinstance(lock, Lock)
        lock.release()
    if thread.offered is not None:
        thread.offered.recheck()


def _settle(scheduler: Scheduler, thread: Thread) -> None:
    """Bring a thread to the level that it is due, then the holder that it waits for, and so on."""
    for _ in range(MAX_CHAIN):
        level = priority_due(thread)
        if level == thread.priority:
            return
        if scheduler.reprioritised.note():
            fields = {"name": thread.name, "from": thread.priority, "to": level}
            scheduler.reprioritised.write(fields | {"inherited": level > thread.own_priority})
        scheduler.set_priority(thread, level)
        wait = thread.wait
        if not isinstance(wait, Lock):
            return
        if wait.holder is None:
            wait.recheck()
        if wait.holder is None or not wait.inherits:
            return
        thread = wait.holder


def priority_due(thread: Thread) -> i64:
    level = thread.own_priority
    for lock in thread.locks:
        if isinstance(lock, Lock) and lock.inherits:
            waiter = lock.waiters.first_awake()
            if waiter is not None and waiter.priority > level:
                level = waiter.priority
    return level
