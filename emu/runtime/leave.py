"""What travels out through the frames: Symbian's leaves, and C++ exceptions."""

from emu.base.codes import code_name
from emu.base.errors import GuestError, Panic


class Unwinding(GuestError):
    """A failure on its way out. No step's `status` stops it."""

    def __init__(self, code: int, cause: str, step: str, line: int) -> None:
        super().__init__(code, cause)
        self.step = step
        self.line = line
        self.seq = 0  # of its event, once it has begun to unwind

    def uncaught(self) -> Panic:
        raise NotImplementedError


class Leave(Unwinding):
    def story(self) -> str:
        return f"`{self.step}` left with {code_name(self.code)} outside any trap: {self.cause}"

    def uncaught(self) -> Panic:
        return Panic("USER", 175, self.story())


class Throw(Unwinding):
    def uncaught(self) -> Panic:
        story = f"`{self.step}` threw, and nothing caught it: {self.cause}"
        return Panic("std::terminate", self.code, story)
