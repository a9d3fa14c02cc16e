"""Where a plan's traces are found, and how they are read.

A single run parses its trace as it goes. A sweep parses it once, into a file of blocks.
"""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from emu.traces.blocks import Blocks, write_blocks
from emu.traces.reader import Replay
from emu.vm.access import Source

Opener = Callable[[], Source]

# Speed: Linux caches a file in pieces as large as its writes, and reads large ones much faster.
_WRITE_BYTES = 4 << 20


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
            try:
                with TemporaryDirectory(dir=self.folder) as scratch:
                    with (
                        Path(scratch, "part").open("wb", _WRITE_BYTES) as file,
                        closing(reader(replay)) as whole,
                    ):
                        write_blocks(whole, file)
                    # A run counts what its reader leaves out, so then each needs its own.
                    left_out = any(whole.tally.metrics().values())
                    Path(scratch, "part").replace(given_up if left_out else parsed)
            # A run meets a bad record or a faulty plug-in for itself, and needs no disk space.
            except Exception:
                with suppress(OSError):
                    given_up.touch()
        source: Source = Blocks(parsed) if parsed.exists() else reader(replay)
        return source


def _key(reader: Any, replay: Replay) -> str:
    page_shift = replay.page_shift if getattr(reader, "needs_page_size", True) else None
    how = (reader.__module__, replay.path, replay.address_bits, replay.kinds, replay.split)
    return hashlib.sha256(repr((*how, replay.skip_bad, page_shift)).encode()).hexdigest()
