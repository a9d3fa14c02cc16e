"""Where a plan's traces are found, and whether they are parsed again for each run.

A single run parses its trace as it goes. A sweep parses it once, into a file of blocks.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from emu.traces.allocations import TraceOperations
from emu.traces.blocks import AccessBlocks, OperationBlocks, write_accesses, write_operations
from emu.traces.reader import Reader, Replay, Tally

# Given where to count what is left out, it gives a `Source`, or an `OperationSource`.
Opener = Callable[[Tally], Any]

# Speed: Linux caches a file in pieces as large as its writes, and reads large ones much faster.
_WRITE_BYTES = 4 << 20


class TraceCache:
    """The one that keeps nothing."""

    def locate(self, path: Path) -> Path:
        return path

    def opener(self, reader: Reader) -> Opener:
        """What gives all the records of a reader like this one, each time it is called."""
        return partial(_parse, type(reader), reader.replay)


class DiskTraceCache(TraceCache):
    """Keeps parsed traces in `folder`. `copies` stand in for files on another machine."""

    def __init__(self, folder: Path, copies: Mapping[Path, Path] | None = None) -> None:
        self.folder = folder
        self.copies = copies or {}
        self.openers: list[Opener] = []

    def locate(self, path: Path) -> Path:
        return self.copies.get(path, path)

    def opener(self, reader: Reader) -> Opener:
        if reader.has_owners:  # which blocks do not hold
            return super().opener(reader)
        self.openers.append(partial(self._open, reader))
        return self.openers[-1]

    def parse_now(self) -> None:
        """Parse the traces of the plans prepared so far, so that workers find them ready."""
        for opener in self.openers:
            opener(Tally()).close()

    def _open(self, reader: Reader, tally: Tally) -> Any:
        parsed = self.folder / _key(reader)
        given_up = parsed.with_suffix(".failed")
        if not parsed.exists() and not given_up.exists():
            try:
                with TemporaryDirectory(dir=self.folder) as scratch:
                    part = Path(scratch, "part")
                    part.replace(parsed if _write(reader, part) else given_up)
            # A run meets a bad record or a faulty plug-in for itself, and needs no disk space.
            except Exception:
                with suppress(OSError):
                    given_up.touch()
        if not parsed.exists():
            return _parse(type(reader), reader.replay, tally)
        return OperationBlocks(parsed) if reader.allocates else AccessBlocks(parsed)


def _parse(kind: Any, replay: Replay, tally: Tally) -> Any:
    reader = kind(replay)
    reader.tally = tally
    return TraceOperations(reader) if reader.allocates else reader


def _write(reader: Reader, path: Path) -> bool:
    """False if anything was left out, which each run must count for itself."""
    tally = Tally()
    write = write_operations if reader.allocates else write_accesses
    with (
        path.open("wb", _WRITE_BYTES) as file,
        closing(_parse(type(reader), reader.replay, tally)) as source,
    ):
        write(source, file)
    return tally.n_skipped == tally.n_ignored == 0


def _key(reader: Reader) -> str:
    by_page = reader.needs_page_size or reader.names_pages
    how = (type(reader).__module__, reader.replay.key(), by_page and reader.replay.page_shift)
    return hashlib.sha256(repr(how).encode()).hexdigest()
