"""Open and read a trace file, compressed or not, so that failures are input errors."""

import codecs
import os
from collections.abc import Callable
from contextvars import ContextVar

from emu.base.errors import InputError, Place

# Whoever shows progress sets this. It is called with a trace's path, and the share of it read.
watcher: ContextVar[Callable[[str, float], None] | None] = ContextVar("watcher", default=None)

SAMPLE_BYTES = 1 << 16
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_NO_BREAK_SPACES = ("\u00a0".encode(), "\u202f".encode())


class BadLine(InputError):
    """A line that `skip_bad` may leave out.

    It must not be compiled: mypyc lays out a subclass of a Python exception class wrongly.
    """


class TraceFile:
    def __init__(self, path: str) -> None:
        from xopen import xopen  # slow to import, and most scenarios have no trace

        self.path = path
        self.at_start = True
        self.utf16: codecs.IncrementalDecoder | None = None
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

    def read_text(self, n_bytes: int, line: int = 1) -> bytes:
        """As `read`, but a file that starts with UTF-16's mark comes as UTF-8."""
        data = self.read(n_bytes, line)
        if self.at_start and data.startswith(_UTF16_MARKS):
            self.utf16 = codecs.getincrementaldecoder("utf-16")("replace")
        self.at_start = False
        return data if self.utf16 is None else self.utf16.decode(data, not data).encode()

    def close(self) -> None:
        self.stream.close()
        self.raw.close()


def plain_text(data: bytes) -> bytes:
    """With plain newlines, and plain spaces for no-break ones."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for space in _NO_BREAK_SPACES:
        if space[0] in data:
            data = data.replace(space, b" ")
    return data


def read_sample(path: str, skip_lines: int = 0, n_bytes: int = SAMPLE_BYTES) -> bytes:
    """The start of a trace. If it is text: whole lines, after those skipped, as plain UTF-8."""
    while True:
        raw = sample = read_start(path, n_bytes)
        if raw.startswith(_UTF16_MARKS):
            sample = raw.decode("utf-16", "ignore").encode()
        if b"\0" in sample:
            return raw
        lines = plain_text(sample).removeprefix(codecs.BOM_UTF8).split(b"\n", skip_lines)
        rest = lines[-1] if len(lines) > skip_lines else b""
        if len(raw) < n_bytes:
            return rest
        if 2 * len(rest) > min(len(sample), SAMPLE_BYTES):
            return rest[: rest.rfind(b"\n") + 1] or rest
        n_bytes *= 2


def read_start(path: str, n_bytes: int) -> bytes:
    file = TraceFile(path)
    try:
        return file.read(n_bytes)
    finally:
        file.close()
