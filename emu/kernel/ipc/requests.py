# compiled
"""Requests that complete later, the count of completions that each thread keeps, and timers."""

from collections.abc import Callable
from functools import partial
from typing import final

from emu.base.codes import CANCEL
from emu.base.constants import REQUEST_PENDING
from emu.base.errors import Panic
from emu.kernel.ipc.caller import Caller
from emu.kernel.objects import KernelObject, ObjectTable
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Activity, Thread, Wait
from emu.kernel.sched.timers import Timer


@final
class _Signal(Wait):
    """Waiting on the thread's request semaphore, which any completion signals."""

    def __init__(self, request: "RequestStatus | None") -> None:
        super().__init__(_awaited(request))
        self.request = request


@final
class RequestStatus(Wait):
    """A TRequestStatus. A synchronous one wakes its thread, and is not counted."""

    def __init__(self, user: Caller, description: str, synchronous: bool = False) -> None:
        super().__init__(description)
        self.user = user
        self.thread: Thread = user.thread
        self.synchronous = synchronous
        self.pending = True
        self.status: int = REQUEST_PENDING
        self.payload: object = None  # what came with the completion
        self.on_cancel: Callable[[], object] | None = None  # in place of completing it

    def cancel(self) -> None:
        if self.on_cancel is None:
            self.complete(CANCEL)
        else:
            self.on_cancel()

    def blocks_thread(self) -> bool:
        """Whether its thread is waiting for this, or for any request."""
        wait = self.thread.wait
        if isinstance(wait, _Signal):
            return self.pending and (wait.request is None or wait.request is self)
        return wait is self

    def complete(self, status: int) -> None:
        """Only the first completion counts."""
        if not self.pending:
            return
        self.pending, self.status = False, status
        user = self.user
        if not self.synchronous:
            user.n_signals += 1
            fields = {"for": user.name, "request": self.description, "status": status}
            user.scheduler.log.emit("request.complete", fields)
        wait = self.thread.wait
        if wait is self or (not self.synchronous and isinstance(wait, _Signal)):
            user.scheduler.wake(self.thread)


def wait_for(user: Caller, request: RequestStatus | None) -> Activity:
    """User::WaitForRequest, or without a request WaitForAnyRequest. Either uses up one signal."""
    n_taken = 0
    while n_taken == 0 or (request is not None and request.pending):
        if user.n_signals == 0:
            user.scheduler.block(user.thread, _Signal(request))
            yield
        user.n_signals -= 1
        n_taken += 1
    user.n_signals += n_taken - 1
    return 0 if request is None else request.status


def _awaited(request: RequestStatus | None) -> str:
    if request is None:
        return "any request to complete"
    return request.description + ("" if request.pending else ", whose signal was already taken")


@final
class UserTimer(KernelObject):
    """An RTimer: one request at a time."""

    def __init__(self, table: ObjectTable, scheduler: Scheduler, name: str) -> None:
        super().__init__(table, "timer", name)
        self.scheduler = scheduler
        self.request: RequestStatus | None = None

    def start(self, user: Caller, time: int) -> RequestStatus:
        if self.request is not None and self.request.pending:
            raise Panic("KERN-EXEC", 15, "the timer is already pending")
        request = self.request = RequestStatus(user, "a timer")
        alarm = self.scheduler.at(time, partial(request.complete, 0))
        request.on_cancel = partial(self._cancel, alarm, request)
        return request

    def destroy(self) -> None:
        if self.request is not None:
            self.request.cancel()

    def _cancel(self, alarm: Timer, request: RequestStatus) -> None:
        self.scheduler.cancel(alarm)
        request.complete(CANCEL)
