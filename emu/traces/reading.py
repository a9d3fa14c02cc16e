"""The record of how a trace was read, for a summary."""

from pathlib import Path

from emu.base.events import Record
from emu.traces.reader import UNLIMITED, Owner, Reader
from emu.vm.access import kind_name

First = list[tuple[Owner, int, int]]  # a trace's first few accesses: owner, address and attributes


def reading(reader: Reader, format: str, first: First) -> Record:
    replay = reader.replay
    window = {"skip": replay.skip, "warmup": replay.warmup, "limit": replay.limit}
    return {
        "file": Path(replay.path).name,
        "format": format,
        "has_dependences": reader.has_dependences,
        "read_as": reader.describe(),
        "window": {name: n for name, n in window.items() if 0 < n < UNLIMITED},
        "first": [_access(reader, *each) for each in first],
    }


def _access(reader: Reader, owner: Owner, address: int, attributes: int) -> Record:
    record: Record = {"process": owner[0]} if owner[0] else {}
    record["kind"] = kind_name(attributes)
    if reader.names_pages:
        return record | {"page": address >> reader.replay.page_shift}
    return record | {"address": hex(address)}
