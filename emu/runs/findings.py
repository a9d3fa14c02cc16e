"""Sum up findings and failed expectations for a reader."""

from collections.abc import Iterable

from emu.base.events import Record
from emu.base.units import counted, format_size

_BOUNDS = {"min": "at least", "max": "at most"}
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


def mismatch_text(verdict: Record) -> str:
    """How an expectation failed."""
    what, expected, actual = verdict["what"], verdict["expected"], verdict["actual"]
    if what == "output":
        pairs = zip([*expected, None], [*actual, None], strict=False)
        number, (expected, actual) = next(x for x in enumerate(pairs, 1) if x[1][0] != x[1][1])
        what = f"line {number} of the output"
    if what == "events":
        return f"expected {{{_fields(expected)}}}, but {actual}"
    return f"{what} is {_shown(actual)}; expected {_shown(expected)}"


def _shown(value: object) -> str:
    if isinstance(value, dict):
        return " and ".join(f"{_BOUNDS[key]} {_shown(bound)}" for key, bound in value.items())
    if isinstance(value, int | float):
        return f"{value:,}"
    return "absent" if value is None else repr(value)


def _fields(pattern: Record) -> str:
    return ", ".join(
        f"{name}: {{{_fields(value)}}}" if isinstance(value, dict) else f"{name}: {value}"
        for name, value in pattern.items()
    )
