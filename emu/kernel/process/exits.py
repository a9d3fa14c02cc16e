"""How a thread or process ended, and waiting for that."""

from typing import NamedTuple

from emu.base.codes import GENERAL
from emu.base.errors import GuestError, Panic
from emu.kernel.bounds import LOGONS, Bounds
from emu.kernel.ipc.caller import Caller
from emu.kernel.ipc.requests import RequestStatus
from emu.kernel.objects import KernelObject, ObjectTable
from emu.kernel.owner import Owner
from emu.kernel.sched.queues import WaitQueue

EXIT_TYPES = ("kill", "terminate", "panic", "pending")  # in the order of Symbian's numbers


class Exit(NamedTuple):
    """Symbian's exit record. `cause` is set only on the thread in which something went wrong."""

    type: str
    reason: int
    category: str
    cause: str = ""

    def record(self) -> dict[str, object]:
        return {"type": self.type, "reason": self.reason, "category": self.category}


PENDING = Exit("pending", 0, "")


def word(n: int) -> int:
    """As a signed 32-bit integer."""
    return (n + (1 << 31)) % (1 << 32) - (1 << 31)


def killed(reason: int) -> Exit:
    """A normal return is of this type too."""
    return Exit("kill", word(reason), "Kill")


def terminated(reason: int) -> Exit:
    return Exit("terminate", word(reason), "Terminate")


def panicked(panic: Panic) -> Exit:
    return Exit("panic", word(panic.reason), panic.category[:16], panic.cause)


def never_started(error: GuestError) -> Exit:
    return Exit("kill", error.code, "Kill", f"it could not be created: {error}")


class ExitStatus(WaitQueue):
    """How one start of a named thread or process ends. It may not have begun yet."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} to end")
        self.name = name
        self.begun = False
        self.exit = PENDING
        self.logons: dict[RequestStatus, None] = {}
        self.meetings: dict[RequestStatus, None] = {}  # requests for a rendezvous

    def describe(self) -> str:
        return self.description + ("" if self.begun else ", and it has not been started")

    def logon(self, user: Caller, rendezvous: bool, bounds: Bounds) -> RequestStatus:
        """A request that completes with the exit reason, or else at a rendezvous."""
        request = RequestStatus(
            user, f"a rendezvous with {self.name}" if rendezvous else self.description
        )
        waiting = self.meetings if rendezvous else self.logons

        def cancel() -> None:
            if not request.pending:
                raise GuestError(GENERAL, "the logon is not outstanding")
            del waiting[request]
            request.complete(0)

        request.on_cancel = cancel
        if self.exit is PENDING:
            waiting[request] = None
            bounds.check(LOGONS, len(waiting))
        else:
            request.complete(self.exit.reason)
        return request

    def meet(self, reason: int) -> None:
        """Complete the rendezvous requests that are outstanding now. Nothing is remembered."""
        for request in self.meetings:
            request.complete(reason)
        self.meetings.clear()


class ThreadObject(KernelObject):
    """What a handle to a thread or process holds. It keeps the exit record after the end."""

    def __init__(self, table: ObjectTable, kind: str, name: str) -> None:
        super().__init__(table, kind, name)
        self.exit_status = ExitStatus(name)

    def field(self, process: Owner, name: str) -> int | None:
        exit = self.exit_status.exit
        return {"exit_type": EXIT_TYPES.index(exit.type), "exit_reason": exit.reason}.get(name)
