"""Sum up findings for a reader."""

from collections.abc import Iterable

from emu.base.events import Record
from emu.base.units import counted, format_size

_INCIDENTAL = {"message", "address", "size", "cells", "seq", "freed_seq"}


def gathered(findings: Iterable[Record]) -> list[Record]:
    """The first of those that differ only in address, size or time, with their `occurrences`."""
    firsts: dict[str, Record] = {}
    for finding in findings:
        alike = str([value for key, value in finding.items() if key not in _INCIDENTAL])
        firsts.setdefault(alike, finding | {"occurrences": 0})["occurrences"] += 1
    return list(firsts.values())


def leaked(findings: Iterable[Record]) -> Record:
    """The `cells` and `bytes` of all the leaks."""
    leaks = [finding for finding in findings if finding["kind"] == "leak"]
    return {
        "cells": sum(leak.get("cells", 1) for leak in leaks),
        "bytes": sum(leak.get("size", 0) for leak in leaks),
    }


def leak_text(leaks: Record) -> str:
    """What a headline says of `leaked`'s totals: nothing, if nothing leaked."""
    told = f"leaked {format_size(leaks['bytes'])} in {counted(leaks['cells'], 'cell')}"
    return told if leaks["cells"] else ""
