# compiled
"""Write events as JSON Lines. For a user's structlog logger, see `forwarding`."""

import json
from typing import Any, Final

import orjson

from emu.base.events import AUTO_CAP, NO_CAP, Record, Subscription
from emu.runs.event_file import globs

_DUMPS: Final[Any] = orjson.dumps
_NEWLINE: Final[Any] = orjson.OPT_APPEND_NEWLINE


def subscription(file: Any, selection: str) -> Subscription:
    """`selection` is as `--log` takes it."""
    write = file.write
    cap = AUTO_CAP if selection == "auto" else NO_CAP
    return Subscription(lambda record: write(json_line(record)), globs(selection), cap)


def json_line(record: Record) -> bytes:
    try:
        line: bytes = _DUMPS(record, None, _NEWLINE)
    except TypeError:  # orjson has no integers past 64 bits, and a guest's arithmetic has
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
    return line
