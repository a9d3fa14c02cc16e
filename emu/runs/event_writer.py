# compiled
"""Write events as JSON Lines, through structlog."""

import json
from collections.abc import Callable
from typing import Any, Final, final

import orjson

from emu.base.events import AUTO_CAP, NO_CAP, Record, Subscription
from emu.runs.event_file import globs

_DUMPS: Final[Any] = orjson.dumps
_NEWLINE: Final[Any] = orjson.OPT_APPEND_NEWLINE


@final
class EventLogger:
    """A structlog wrapper class. Speed: an event is its own context, and nothing is flushed."""

    def __init__(self, file: Any, processors: Any, context: Any) -> None:
        self.file = file
        self.write: Callable[[Any], object] = file.write
        self.processors: list[Callable[[Any, str, Any], Any]] = list(processors)

    def event(self, record: Any) -> None:
        for processor in self.processors:
            record = processor(self.file, "event", record)
        self.write(record)


def subscription(file: Any, selection: str) -> Subscription:
    """`selection` is as `--log` takes it."""
    import structlog  # slow to import, and a run that stores nothing has no use for it

    wrapper: Any = EventLogger
    logger = structlog.wrap_logger(file, [_render], wrapper, dict, False).bind()
    return Subscription(logger.event, globs(selection), AUTO_CAP if selection == "auto" else NO_CAP)


def _render(file: Any, method: str, record: Any) -> Any:
    return json_line(record)


def json_line(record: Record) -> bytes:
    try:
        line: bytes = _DUMPS(record, None, _NEWLINE)
    except TypeError:  # orjson has no integers past 64 bits, and a guest's arithmetic has
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
    return line
