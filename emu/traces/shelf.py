"""Where a plan's traces are found, and how they are read.

A single run parses its trace as it goes. A sweep parses it once, into a file of blocks that are
copied straight into a `Batch`:

    | count | count addresses | count shapes |      each 8 bytes, in the host's byte order
"""

import hashlib
import sys
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.errors import InputError
from emu.traces.reader import Replay
from emu.vm.backlog import Batch, Source

Opener = Callable[[], Source]


class Shelf:
    def locate(self, path: Path) -> Path:
        return path

    def opener(self, reader: Any, replay: Replay) -> Opener:
        """What gives the accesses of `reader(replay)`, each time it is called."""
        return partial(reader, replay)


class SharedShelf(Shelf):
    """Keeps parsed traces in `folder`. `copies` stand in for files on another machine."""

    def __init__(self, folder: Path, copies: Mapping[Path, Path] | None = None) -> None:
        self.folder = folder
        self.copies = copies or {}
        self.openers: list[Opener] = []

    def locate(self, path: Path) -> Path:
        return self.copies.get(path, path)

    def opener(self, reader: Any, replay: Replay) -> Opener:
        self.openers.append(partial(self._open, reader, replay))
        return self.openers[-1]

    def parse_now(self) -> None:
        """Parse the traces of the plans prepared so far, so that workers find them ready."""
        for opener in self.openers:
            opener().close()

    def _open(self, reader: Any, replay: Replay) -> Source:
        parsed = self.folder / _key(reader, replay)
        given_up = parsed.with_suffix(".failed")
        if not parsed.exists() and not given_up.exists():
            # A run must meet a bad record only when it gets there, and can do without disk space.
            try:
                with TemporaryDirectory(dir=self.folder) as scratch:
                    with Path(scratch, "part").open("wb") as file:
                        _write_blocks(whole := reader(replay), file)
                    # A run counts what its reader leaves out, so then each needs its own.
                    left_out = any(whole.tally.metrics().values())
                    Path(scratch, "part").replace(given_up if left_out else parsed)
            except (InputError, OSError):
                with suppress(OSError):
                    given_up.touch()
        source: Source = _Blocks(parsed) if parsed.exists() else reader(replay)
        return source


def _key(reader: Any, replay: Replay) -> str:
    page_shift = replay.page_shift if getattr(reader, "needs_page_size", True) else None
    how = (reader.__module__, replay.path, replay.address_bits, replay.kinds, replay.split)
    return hashlib.sha256(repr((*how, replay.skip_bad, page_shift)).encode()).hexdigest()


def _write_blocks(source: Source, file: IO[bytes]) -> None:
    batch, more = Batch(), True
    with closing(source):
        while more:
            batch.clear()
            more = source.fill(batch)
            if batch.count:
                file.write(int(batch.count).to_bytes(8, sys.byteorder))
                file.write(memoryview(batch.addresses)[: batch.count])
                file.write(memoryview(batch.shapes)[: batch.count])


class _Blocks(Source):
    def __init__(self, path: Path) -> None:
        self.file = path.open("rb")

    def fill(self, batch: Batch) -> bool:
        count = int.from_bytes(self.file.read(8), sys.byteorder)
        if count:
            block = memoryview(self.file.read(16 * count))
            batch.addresses = vec[u64](block[: 8 * count].cast("Q"))
            batch.shapes = vec[i64](block[8 * count :].cast("q"))
            batch.count = count
        return count > 0

    def close(self) -> None:
        self.file.close()
