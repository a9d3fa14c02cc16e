"""Put leaks, stale pointers and failed requests into the log."""

from typing import NamedTuple

from emu.base.events import EventLog, Record
from emu.base.units import counted
from emu.heap.origin import Origin

MOST_LEAKS = 200  # reported one by one, for each heap
_MOST_CALLS = 4  # in a message


class Leak(NamedTuple):
    address: int
    size: int
    origin: Origin | None


class Freed(NamedTuple):
    """A cell that is gone."""

    address: int
    size: int
    origin: Origin | None
    thread: str | None
    line: int
    moved: bool  # by a realloc


def report_failure(log: EventLog, heap: str, size: int, room: list[int], reason: str) -> Record:
    """`room` is what each free cell could hold. With no `reason`, that decides it."""
    free = sum(room)
    fields: Record = {"heap": heap, "request": size, "free": free, "largest": max(room, default=0)}
    fields["reason"] = reason or ("fragmented" if free >= size else "exhausted")
    log.emit("heap.fail", fields)
    return fields


def report_leaks(log: EventLog, heap: str, leaks: list[Leak]) -> None:
    """Cells that share an origin, as those left by a trace do, make one finding."""
    groups: dict[Origin | None, list[Leak]] = {}
    for leak in leaks:
        groups.setdefault(leak.origin, []).append(leak)
    listed = list(groups.values())
    for group in listed[:MOST_LEAKS]:
        log.finding("leak", _leak_message(group), _leak_details(heap, group))
    rest = [leak for group in listed[MOST_LEAKS:] for leak in group]
    if rest:
        lines = sorted({leak.origin.line for leak in rest if leak.origin})
        details = _leak_details(heap, rest)
        details |= {"class": None, "call_chain": [], "lost_line": None}
        message = (
            f"{len(rest):,} more leaked, {details['size']:,} bytes in all, from {_lines(lines)}"
        )
        log.finding("leak", message, details)


def _leak_message(group: list[Leak]) -> str:
    address, size, origin = group[0]
    total = sum(leak.size for leak in group)
    if origin is not None and origin.trace_lines:
        lines = origin.trace_lines
        which = "the largest were " if len(group) > len(lines) else ""
        return (
            f"the trace never freed {counted(len(group), 'cell')}, {total:,} bytes "
            f"in all; {which}allocated at its {_lines(lines)}"
        )
    if len(group) > 1:
        return f"{len(group):,} cells, {total:,} bytes in all,{_allocated(origin)} were never freed"
    message = f"{_cell(address, size, origin)} was never freed"
    if origin is not None and origin.lost_at:
        message += f"; its last reference was lost at line {origin.lost_at}"
    return message


def _lines(lines: list[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"


def _leak_details(heap: str, group: list[Leak]) -> Record:
    address, _, origin = group[0]
    size = sum(leak.size for leak in group)
    details: Record = {"heap": heap, "address": hex(address), "size": size, "cells": len(group)}
    if origin is not None:
        details |= {"thread": origin.thread, "line": origin.line or None, **origin.details()}
    return details


def report_stale(log: EventLog, kind: str, heap: str, freed: Freed, address: int) -> None:
    """`kind` is double_free or use_after_free, and `address` is the one that was used."""
    ended = "moved by a realloc" if freed.moved else "freed"
    by = f" by {freed.thread}" if freed.thread != log.thread else ""
    verb = "freed again" if kind == "double_free" else "used"
    inside = f", {address - freed.address:,} bytes in" if address > freed.address else ""
    message = (
        f"{_cell(freed.address, freed.size, freed.origin)} was {ended} at line {freed.line}{by} "
        f"and {verb} at line {log.line}{inside}"
    )
    details: Record = {"heap": heap, "address": hex(address), "size": freed.size}
    details |= freed.origin.details() if freed.origin else {}
    log.finding(kind, message, details | {"freed_line": freed.line, "used_line": log.line})


def _cell(address: int, size: int, origin: Origin | None) -> str:
    what = origin.class_name if origin and origin.class_name else "cell"
    return f"the {what} of {counted(size, 'byte')} at {address:#x},{_allocated(origin)}"


def _allocated(origin: Origin | None) -> str:
    if origin is None:
        return ""
    calls = [f"in {c['procedure']} from line {c['line']}" for c in origin.details()["call_chain"]]
    if len(calls) > _MOST_CALLS:
        calls[_MOST_CALLS:] = ["..."]
    chain = f" ({', '.join(calls)})" if calls else ""
    return f" allocated at line {origin.line}{chain},"
