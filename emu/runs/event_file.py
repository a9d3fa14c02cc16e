# compiled
"""Choose kinds of event, and read them from a stored log."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Final, final

import orjson
from mypy_extensions import i64

from emu.base import catalog, host
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record, Subscription
from emu.traces.digits import scan_decimal

BUFFER_BYTES: Final = 1 << 20

_SEQ_AT: Final = 7  # past `{"seq":`
_CYCLE_AFTER: Final = 9  # past `,"cycle":`
_KIND_AFTER: Final = 10  # past `,"event":"`
_LARGEST: Final = (1 << 63) - 1
_QUOTE: Final = 34
_COMMA: Final = 44
_NOTICE: Final = b"log.capped"
_LOADS: Final[Any] = orjson.loads
_FIND_EXTENT: Final = re.compile(rb'"address":"(\w+)","size":(\d+)').search


def globs(selection: str, option: str = "--log") -> list[str]:
    """Read `GLOB,GLOB`. A family's name, such as `tlb`, stands for `tlb.*`."""
    words: dict[str, list[str]] = {"auto": ["*"], "all": ["*"], "off": []}
    if selection.lower() in words:
        return words[selection.lower()]
    chosen = []
    for written in selection.split(","):
        glob = written.strip().lower()
        found = [each for each in (glob, glob + ".*") if kinds_in([each])]
        if not found:
            raise InputError(Place(option), unknown("event", glob, [*catalog.events(), *words]))
        chosen.append(found[0])
    return chosen


def asks_for_events(selection: str) -> bool:
    """Whether `--log` wants events of a command that stores none unless asked. It is checked."""
    return bool(globs(selection)) and selection.lower() != "auto"


def kinds_in(patterns: list[str]) -> set[str]:
    """The known kinds of event that any of these globs matches."""
    return {kind for kind in catalog.events() if any(fnmatchcase(kind, p) for p in patterns)}


def feed(path: Path, subscription: Subscription) -> Iterator[Record]:
    """Give a subscription its events, and yield the `log.capped` of each kind that it wants.

    A last line without its newline was cut off with the run, and is left out.
    """
    reader, number = _Reader(subscription), 0
    with path.open("rb", buffering=BUFFER_BYTES) as file:
        for line in file:
            number += 1
            if number % 4096 == 0:
                host.poll()
            try:
                record = reader.read(line) if line.endswith(b"\n") else None
            except (ValueError, LookupError):
                raise InputError(Place(str(path), number, 1), "this is not an event") from None
            if record is not None and reader.is_notice:
                yield record
            elif record is not None:
                subscription.sink(record)


@final
class _Reader:
    """Speed: every line starts `{"seq":12,"cycle":340,"event":"tlb.miss"`, so few need parsing."""

    def __init__(self, subscription: Subscription) -> None:
        self.subscription: Final = subscription
        self.wanted: dict[bytes, bool] = {_NOTICE: True}
        self.kind = b"\n"  # of the latest line
        self.is_wanted = False
        self.is_notice = False

    def read(self, line: bytes) -> Record | None:
        subscription = self.subscription
        seq, seq_end = _number(line, _SEQ_AT)
        cycle, cycle_end = _number(line, seq_end + _CYCLE_AFTER)
        self._set_kind(line, cycle_end + _KIND_AFTER)
        if not self.is_wanted or not (self.is_notice or subscription.has_reached(seq, cycle)):
            return None
        ranges = subscription.addresses
        if ranges and self.kind == b"access" and _is_outside(line, ranges):
            return None
        record: Record = _LOADS(line)
        return None if self.is_notice and not subscription.wants(record["kind"]) else record

    def _set_kind(self, line: bytes, start: i64) -> None:
        kind = self.kind
        n: i64 = 0
        while n < len(kind) and line[start + n] == kind[n]:
            n += 1
        if n < len(kind) or line[start + n] != _QUOTE:
            self.kind = kind = line[start : line.index(b'"', start)]
            if kind not in self.wanted:
                self.wanted[kind] = self.subscription.wants(kind.decode())
            self.is_wanted, self.is_notice = self.wanted[kind], kind == _NOTICE


def _number(line: bytes, start: i64) -> tuple[i64, i64]:
    """And where its digits end."""
    n, end = scan_decimal(line, start)
    if end == start or line[end] != _COMMA:
        raise ValueError
    return i64(n & _LARGEST), end


def _is_outside(access: bytes, ranges: list[tuple[int, int]]) -> bool:
    extent = _FIND_EXTENT(access)
    if extent is None:
        return False
    address = int(extent[1], 16)
    for start, end in ranges:
        if address < end and (start <= address or start < address + int(extent[2])):
            return False
    return True
