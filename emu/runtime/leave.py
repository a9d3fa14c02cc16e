"""A leave: Symbian's exception."""

from emu.base.errors import GuestError


class Leave(GuestError):
    """A failure on its way out through the frames. No step's `status` stops it."""

    def __init__(self, code: int, cause: str, step: str, line: int) -> None:
        super().__init__(code, cause)
        self.step = step
        self.line = line
