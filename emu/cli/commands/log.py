"""`emu log`."""

import sys
from typing import Annotated

from typer import Option

from emu.analysis.query import Query, names_thread
from emu.base.errors import InputError, Place, unknown
from emu.base.scalars import MAX_COUNT, Cycles, Integer
from emu.cli.event_view import EventLines
from emu.cli.reading import (
    ADDRESS,
    Run,
    Stored,
    TrustedPlugins,
    number,
    number_range,
    open_run,
    say_which,
)
from emu.cli.terminal import wants_colour
from emu.runs import event_file
from emu.runs.event_writer import json_line
from emu.runs.history import History

_TIME = Cycles(0, MAX_COUNT)
Many = list[str] | None


def command(
    run: Run = "latest",
    events: Annotated[
        Many,
        Option(
            "-e", "--event", metavar="GLOB", help="Only these kinds, such as page.fault or 'tlb.*'."
        ),
    ] = None,
    threads: Annotated[
        Many,
        Option("-t", "--thread", metavar="GLOB", help="Only events of this thread or process."),
    ] = None,
    start: Annotated[
        str | None, Option("--from", metavar="T", help="From this cycle, or a time such as 2ms.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="T", help="Up to and including this time.")
    ] = None,
    addresses: Annotated[
        Many,
        Option(
            "--address",
            metavar="A[..B]",
            help="Only events about this address, its page or its cell.",
        ),
    ] = None,
    lines: Annotated[
        Many,
        Option("--line", metavar="N[..M]", help="Only events from these lines of the scenario."),
    ] = None,
    seq: Annotated[
        str | None, Option(metavar="N[..M]", help="Only the events with these numbers.")
    ] = None,
    limit: Annotated[
        int | None, Option("-n", "--limit", min=1, metavar="N", help="Stop after N events.")
    ] = None,
    stored: Stored = False,
    plugins: TrustedPlugins = None,
    as_json: Annotated[bool, Option("--json", help="Print each event as a line of JSON.")] = False,
) -> None:
    """Print a run's events, one to a line.

    An event must pass every filter. Give a filter twice to keep events that match either.

    Example: `emu log latest --event tlb.miss --limit 10`
    """
    history = open_run(run, plugins, stored)
    config = history.config
    hz = config["cpu"]["clock"]
    query = Query(config["mmu"]["page_size"], config["cpu"]["cores"])
    query.kinds = event_file.globs(",".join(events or ["*"]), "--event")
    query.threads = _checked(threads or [], history)
    query.addresses = [number_range("--address", each, ADDRESS) for each in addresses or ()]
    query.lines = [number_range("--line", each, Integer(1)) for each in lines or ()]
    if start is not None:
        query.first_cycle = number("--from", start, _TIME, hz)
    if end is not None:
        query.last_cycle = number("--to", end, _TIME, hz)
    if seq is not None:
        query.seqs = number_range("--seq", seq, Integer(1))
    query.limit = limit or query.limit
    write_bytes = sys.stdout.buffer.write
    view = EventLines(sys.stdout.write, wants_colour(), 0 if sys.stdout.isatty() else 1 << 16)
    sink = (lambda event: write_bytes(json_line(event))) if as_json else view.add
    try:
        history.feed(query.subscription(sink))
    finally:
        view.flush()
        sys.stdout.flush()
    say_which(run, history.place)


def _checked(globs: list[str], history: History) -> list[str]:
    """A name that matches no thread is a slip, and not a question whose answer is nothing."""
    names = history.summary["threads"] if history.summary else {}
    for glob in globs:
        if names and not any(names_thread(glob, name) for name in names):
            raise InputError(Place("--thread"), unknown("thread", glob, names))
    return globs
