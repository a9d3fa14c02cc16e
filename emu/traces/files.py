"""Open and read a trace file, compressed or not, so that failures are input errors."""

import os
from collections.abc import Callable
from contextvars import ContextVar

from emu.base.errors import InputError, Place

# Whoever shows progress sets this. It is called with a trace's path, and the share of it read.
watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("watcher", default=None)


class BadLine(InputError):
    """A line that `skip_bad` may leave out.

    It must not be compiled: mypyc lays out a subclass of a Python exception class wrongly.
    """


class TraceFile:
    def __init__(self, path: str) -> None:
        from xopen import xopen  # slow to import, and most scenarios have no trace

        self.path = path
        try:
            self.raw = open(path, "rb")  # noqa: SIM115
            self.size = os.fstat(self.raw.fileno()).st_size
            self.stream = xopen(self.raw, "rb", threads=0)
        except OSError as error:
            raise InputError(Place(path), f"cannot read the trace: {error.strerror}") from None

    def read(self, n_bytes: int, line: int = 1) -> bytes:
        try:
            data = self.stream.read(n_bytes)
        # Each decompressor has an error class of its own, and they share no base but this.
        except Exception as error:
            message = f"the trace is damaged or cut short ({error}); record or copy it again"
            raise InputError(Place(self.path, line, 1), message) from None
        if watch := watcher.get():
            watch(self.path, self.raw.tell() / max(self.size, 1))
        return data

    def close(self) -> None:
        self.stream.close()
        self.raw.close()


def read_start(path: str, n_bytes: int) -> bytes:
    file = TraceFile(path)
    try:
        return file.read(n_bytes)
    finally:
        file.close()
