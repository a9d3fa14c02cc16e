"""Tell findings that are alike only once."""

from collections.abc import Iterable

from emu.base.events import Record

_INCIDENTAL = {"message", "address", "size", "cells", "seq", "freed_seq"}


def gathered(findings: Iterable[Record]) -> list[Record]:
    """The first of those that differ only in address, size or time, with their `occurrences`."""
    firsts: dict[str, Record] = {}
    for finding in findings:
        alike = str([value for key, value in finding.items() if key not in _INCIDENTAL])
        firsts.setdefault(alike, finding | {"occurrences": 0})["occurrences"] += 1
    return list(firsts.values())
