# compiled
"""Semaphores and mutexes."""

from typing import final

from mypy_extensions import i64

from emu.base.codes import GENERAL, TIMED_OUT
from emu.base.errors import GuestError, Panic
from emu.base.events import Channel
from emu.kernel.objects import KernelObject, ObjectTable
from emu.kernel.owner import Owner
from emu.kernel.sched.locks import Lock
from emu.kernel.sched.queues import WaitQueue
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Activity, Thread


@final
class _Tokens(WaitQueue):
    def __init__(self, description: str, scheduler: Scheduler, count: int) -> None:
        super().__init__(description)
        self.scheduler = scheduler
        self.count = count

    def recheck(self) -> None:
        while self.count > 0:
            waiter = self.waiters.first_awake()
            if waiter is None:
                return
            self.count -= 1
            waiter.wake_code = 0
            self.scheduler.wake(waiter)


@final
class Semaphore(KernelObject):
    """A signal goes straight to the best waiter that is not suspended."""

    def __init__(self, table: ObjectTable, scheduler: Scheduler, name: str, count: int) -> None:
        super().__init__(table, "semaphore", name)
        self.tokens = _Tokens(f"semaphore {name}", scheduler, count)
        self.waited: Channel = scheduler.log.channel("semaphore.wait")
        self.signalled: Channel = scheduler.log.channel("semaphore.signal")

    def take(self) -> bool:
        """Take a token if there is one. If not, go on with `wait`."""
        tokens = self.tokens
        if self.waited.note():
            self.waited.write({"semaphore": self.name, "count": tokens.count})
        if tokens.count == 0:
            return False
        tokens.count -= 1
        return True

    def wait(self, thread: Thread, timeout: i64) -> Activity:
        """A timeout of 0 is none."""
        scheduler = self.tokens.scheduler
        thread.wake_code = TIMED_OUT
        scheduler.wait_in(thread, self.tokens)
        if timeout > 0:
            scheduler.set_alarm(thread, scheduler.now() + timeout)
        yield
        if thread.wake_code != 0:
            why = "was deleted" if thread.wake_code == GENERAL else "was not signalled in time"
            raise GuestError(thread.wake_code, f"semaphore {self.name} {why}")

    def signal(self, n: int) -> None:
        self.tokens.count += n
        if self.signalled.note():
            self.signalled.write({"semaphore": self.name, "count": self.tokens.count})
        self.tokens.recheck()

    def field(self, process: Owner, name: str) -> int | None:
        return self.tokens.count if name == "count" else None

    def destroy(self) -> None:
        for waiter in self.tokens.waiters.threads():
            waiter.wake_code = GENERAL
            self.tokens.scheduler.wake(waiter)


@final
class Mutex(KernelObject):
    """Recursive. Its holder runs at least at the priority of its best waiter."""

    def __init__(self, table: ObjectTable, scheduler: Scheduler, name: str, inherits: bool) -> None:
        super().__init__(table, "mutex", name)
        self.lock = Lock(f"mutex {name}", scheduler, inherits)
        self.depth: i64 = 0  # how many times over its holder has it
        self.locked: Channel = scheduler.log.channel("mutex.lock")
        self.unlocked: Channel = scheduler.log.channel("mutex.unlock")

    def take(self, thread: Thread) -> bool:
        """If not, the thread has been blocked, and must go on with `wait`."""
        holder = self.lock.holder
        if holder is thread:
            self.depth += 1
        elif holder is None:
            self.lock.claim(thread)
            self.depth = 1
        else:
            self.lock.scheduler.log.emit(
                "mutex.contended", {"mutex": self.name, "holder": holder.name}
            )
            return self.lock.claim(thread)
        if self.locked.note():
            self.locked.write({"mutex": self.name, "depth": self.depth})
        return True

    def wait(self, thread: Thread) -> Activity:
        while True:
            yield
            if self.references == 0:
                raise GuestError(GENERAL, f"mutex {self.name} was deleted")
            if self.take(thread):
                return

    def unlock(self, thread: Thread) -> None:
        if self.lock.holder is not thread:
            raise Panic("KERN-EXEC", 1, f"the thread does not hold {self.lock.describe()}")
        self.depth -= 1
        if self.unlocked.note():
            self.unlocked.write({"mutex": self.name, "depth": self.depth})
        if self.depth == 0:
            woken = self.lock.release()
            if woken is not None and woken.priority == thread.priority:
                self.lock.scheduler.rotate(thread)

    def destroy(self) -> None:
        for waiter in self.lock.waiters.threads():
            self.lock.scheduler.wake(waiter)
        if self.lock.holder is not None:
            self.lock.release()
