"""Write events as JSON Lines, through structlog, and read them back."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO

import orjson
import structlog

from emu.base import catalog
from emu.base.errors import InputError, Place, unknown
from emu.base.events import AUTO_CAP, NO_CAP, Record, Subscription

BUFFER_BYTES = 1 << 20


class _EventLogger(structlog.BoundLoggerBase):
    """Speed: events carry their own context, and the file is not flushed for each."""

    def event(self, record: Record) -> None:
        for processor in self._processors:
            record = processor(self._logger, "event", record)  # type: ignore[assignment]
        self._logger.write(record)


def subscription(file: IO[bytes], selection: str) -> Subscription:
    """`selection` is as `--log` takes it."""
    logger = structlog.wrap_logger(file, [_render], _EventLogger).bind()
    return Subscription(logger.event, globs(selection), AUTO_CAP if selection == "auto" else NO_CAP)


def _render(logger: object, method: str, record: structlog.typing.EventDict) -> bytes:
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)


def globs(selection: str, option: str = "--log") -> list[str]:
    words = {"auto": ["*"], "all": ["*"], "off": []}
    if selection in words:
        return words[selection]
    chosen = [glob.strip().lower() for glob in selection.split(",")]
    for glob in chosen:
        if not any(fnmatchcase(kind, glob) for kind in catalog.events()):
            raise InputError(Place(option), unknown("event", glob, [*catalog.events(), *words]))
    return chosen


def read_events(path: Path) -> Iterator[Record]:
    """A last line without its newline was cut off with the run, and is left out."""
    with path.open("rb", buffering=BUFFER_BYTES) as file:
        for number, line in enumerate(file, 1):
            try:
                if line.endswith(b"\n"):
                    yield orjson.loads(line)
            except orjson.JSONDecodeError:
                raise InputError(Place(str(path), number, 1), "this is not an event") from None
