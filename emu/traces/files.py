"""Open and read a trace file, compressed or not, so that failures are input errors."""

from typing import IO

from emu.base.errors import InputError, Place


def open_trace(path: str) -> IO[bytes]:
    from xopen import xopen  # slow to import, and most scenarios have no trace

    try:
        return xopen(path, "rb", threads=0)
    except OSError as error:
        raise InputError(Place(path), f"cannot read the trace: {error.strerror}") from None


def read_trace(file: IO[bytes], path: str, n_bytes: int, line: int = 0) -> bytes:
    try:
        return file.read(n_bytes)
    # Each decompressor has an error class of its own, and they share no base but this.
    except Exception as error:
        message = f"the trace is damaged or cut short ({error}); record or copy it again"
        raise InputError(Place(path, line, 1), message) from None
