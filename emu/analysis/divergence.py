"""The first event at which two runs part."""

from array import array

from emu.base.errors import Enough
from emu.base.events import Record, Subscription
from emu.runs.event_writer import json_line
from emu.runs.history import History

_FIRST_LOOK = 2048  # events; each later look takes in `_GROWTH` times as many
_GROWTH = 16
_TIMING = ("seq", "cause", "miss", "cycle", "cycles", "parts", "done", "start")


def first_difference(first: History, other: History, globs: list[str] | None) -> Record | None:
    """`events` has that of each run, or None for a run that had no more.

    Given `globs`, only those kinds count, and only what happened: not when, nor its number.
    """
    runs = (first, other)
    for run in runs:
        run.insist_on(globs or ["*"])
    n = _FIRST_LOOK
    while True:
        ours, theirs = (_digests(run, globs, n) for run in runs)
        if ours != theirs:
            break
        if len(ours) < n:
            return None
        n *= _GROWTH
    pairs = enumerate(zip(ours, theirs, strict=False))
    index = next((i for i, (a, b) in pairs if a != b), min(len(ours), len(theirs)))
    events = [_event_at(run, globs, index) for run in runs]
    a, b = (_essence(event or {}, globs) for event in events)
    fields = [key for key in a | b if a.get(key) != b.get(key)]
    return {"same_before": index, "events": events, "fields": fields}


def _essence(event: Record, globs: list[str] | None) -> Record:
    if event.get("event") == "run.start":
        return {}
    return event if globs is None else {k: v for k, v in event.items() if k not in _TIMING}


def _digests(run: History, globs: list[str] | None, n: int) -> "array[int]":
    digests = array("q")

    def see(event: Record) -> None:
        digests.append(hash(json_line(_essence(event, globs))))
        if len(digests) == n:
            raise Enough

    run.feed(Subscription(see, globs or ["*"]))
    return digests


def _event_at(run: History, globs: list[str] | None, index: int) -> Record | None:
    found: list[Record] = []
    to_skip = index

    def see(event: Record) -> None:
        nonlocal to_skip
        if to_skip == 0:
            found.append(event)
            raise Enough
        to_skip -= 1

    run.feed(Subscription(see, globs or ["*"]))
    return found[0] if found else None
