"""`emu log`."""

import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Annotated

import orjson
from typer import Argument, Option

from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import Place
from emu.base.events import Record
from emu.base.scalars import MAX_COUNT, Cycles
from emu.cli.terminal import note, printable
from emu.runs import event_file
from emu.runs.folder import RunFolder
from emu.runs.result import CannotRerun, Result

_HEADER = ("seq", "cycle", "event", "thread", "line")


def command(
    run: Annotated[str, Argument(help="A run folder, or `latest`.")] = "latest",
    events: Annotated[
        list[str] | None, Option("--event", metavar="GLOB", help="Only events of this kind.")
    ] = None,
    thread: Annotated[str, Option(metavar="GLOB", help="Only this thread's events.")] = "*",
    start: Annotated[str, Option("--from", metavar="T", help="Cycles, or a time.")] = "0",
    end: Annotated[str | None, Option("--to", metavar="T", help="Included.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Print a run's events, one to a line."""
    folder = RunFolder.find(run)
    constants = Constants(hz=folder.config()["cpu"]["clock"])
    first = Cycles(0, MAX_COUNT).convert(text(start, Place("--from")), constants)
    last = Cycles(0, MAX_COUNT).convert(text(end or str(MAX_COUNT), Place("--to")), constants)
    for event in _events(folder, ",".join(events or ["*"])):
        name = event["thread"] or ""
        named = fnmatchcase(name, thread) or fnmatchcase(name.partition("/")[2], thread)
        if named and first <= event["cycle"] <= last:
            sys.stdout.write((orjson.dumps(event).decode() if as_json else _line(event)) + "\n")


def _events(folder: RunFolder, kinds: str) -> Iterator[Record]:
    globs = event_file.globs(kinds, "--event")
    if folder.complete:
        try:
            yield from Result(folder.summary(), folder).events(kinds)
            return
        except CannotRerun as error:
            note(f"{error}; showing only the stored events")
    else:
        note(f"{folder.path}: this run did not finish; showing only the stored events")
    for event in event_file.read_events(folder.events_path):
        if any(fnmatchcase(event["event"], glob) for glob in globs):
            yield event


def _line(event: Record) -> str:
    where = (event["thread"] or "") + (f":{event['line']}" if event["line"] else "")
    fields = " ".join(
        f"{key}={_field(value)}" for key, value in event.items() if key not in _HEADER
    )
    return printable(
        f"{event['seq']:>7} {event['cycle']:>12,}  {where:<22} {event['event']:<15} {fields}"
    )


def _field(value: object) -> str:
    if isinstance(value, dict):
        return "+".join(f"{key}:{inner}" for key, inner in value.items())
    return repr(value) if isinstance(value, str) and " " in value else str(value)
