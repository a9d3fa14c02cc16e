"""How a thread or process ended, and waiting for that."""

from typing import NamedTuple

from emu.base.errors import GuestError, Panic
from emu.kernel.queues import WaitQueue


class Exit(NamedTuple):
    """Symbian's exit record. `cause` is set only on the thread in which something went wrong."""

    type: str  # kill, terminate, panic or pending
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


def panicked(panic: Panic) -> Exit:
    return Exit("panic", word(panic.reason), panic.category[:16], panic.cause)


def never_started(error: GuestError) -> Exit:
    return Exit("kill", error.code, "Kill", f"it could not be created: {error}")


class Ending(WaitQueue):
    """The end of one life of a named thread or process, which may not have begun yet."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} to end")
        self.begun = False
        self.exit = PENDING

    def describe(self) -> str:
        return self.description + ("" if self.begun else ", and it has not been started")
