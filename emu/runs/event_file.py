# compiled
"""Choose kinds of event, and read them from a stored log."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Final

import orjson

from emu.base import catalog, host
from emu.base.errors import InputError, Place, unknown
from emu.base.events import Record, Subscription

BUFFER_BYTES: Final = 1 << 20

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


def kinds_in(patterns: list[str]) -> set[str]:
    return {kind for kind in catalog.events() if any(fnmatchcase(kind, p) for p in patterns)}


def read_events(path: Path, subscription: Subscription) -> Iterator[Record]:
    """The events that a subscription wants, and a `log.capped` for each such kind that was.

    A last line without its newline was cut off with the run, and is left out.
    """
    wanted: dict[bytes, bool] = {b"log.capped": True}
    number = 0
    with path.open("rb", buffering=BUFFER_BYTES) as file:
        for line in file:
            number += 1
            if number % 4096 == 0:
                host.poll()
            try:
                record = _read(line, subscription, wanted) if line.endswith(b"\n") else None
            except (ValueError, LookupError):
                raise InputError(Place(str(path), number, 1), "this is not an event") from None
            if record is not None:
                yield record


def _read(line: bytes, subscription: Subscription, wanted: dict[bytes, bool]) -> Record | None:
    # Speed: every line starts `{"seq":12,"cycle":340,"event":"tlb.miss"`, so few need parsing.
    head = line.split(b'"', 8)
    kind = head[7]
    if kind not in wanted:
        wanted[kind] = subscription.wants(kind.decode())
    if not wanted[kind]:
        return None
    capped = kind == b"log.capped"
    skipping = subscription.first_seq > 0 or subscription.first_cycle > 0
    if skipping and not capped:
        seq, cycle = int(head[2][1:-1]), int(head[4][1:-1])
        if not subscription.has_reached(seq, cycle):
            return None
    if subscription.addresses and kind == b"access" and _is_outside(line, subscription.addresses):
        return None
    record: Record = orjson.loads(line)
    return None if capped and not subscription.wants(record["kind"]) else record


def _is_outside(access: bytes, ranges: list[tuple[int, int]]) -> bool:
    extent = _FIND_EXTENT(access)
    if extent is None:
        return False
    address = int(extent[1], 16)
    for start, end in ranges:
        if address < end and (start <= address or start < address + int(extent[2])):
            return False
    return True
