"""`emu log`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.query import Query, names_thread
from emu.base.errors import InputError, Place, unknown
from emu.base.scalars import MAX_COUNT, Cycles, Integer
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.event_view import EventLines
from emu.cli.terminal import wants_colour
from emu.runs import event_file
from emu.runs.event_writer import json_line
from emu.runs.history import History

_TIME = Cycles(0, MAX_COUNT)


@click.command
@r.run
@click.option(
    "-e",
    "--event",
    "events",
    multiple=True,
    metavar="GLOB",
    help="Only these kinds, such as page.fault or 'tlb.*'.",
)
@click.option(
    "-t",
    "--thread",
    "threads",
    multiple=True,
    metavar="GLOB",
    help="Only events of this thread or process.",
)
@click.option("--from", "start", metavar="T", help="From this cycle, or a time such as 2ms.")
@click.option("--to", "end", metavar="T", help="Up to and including this time.")
@click.option(
    "--address",
    "addresses",
    multiple=True,
    metavar="A[..B]",
    help="Only events about this address, its page or its cell.",
)
@click.option(
    "--line",
    "lines",
    multiple=True,
    metavar="N[..M]",
    help="Only events from these lines of the scenario.",
)
@click.option("--seq", metavar="N[..M]", help="Only the events with these numbers.")
@click.option("-n", "--limit", type=o.Between(1), metavar="N", help="Stop after N events.")
@r.stored
@r.plugins
@click.option("--json", "as_json", is_flag=True, help="Print each event as a line of JSON.")
def command(
    run: str,
    events: Sequence[str],
    threads: Sequence[str],
    start: str | None,
    end: str | None,
    addresses: Sequence[str],
    lines: Sequence[str],
    seq: str | None,
    limit: int | None,
    stored: bool,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Print a run's events, one to a line.

    An event must pass every filter. Give a filter twice to keep events that match either.

    Example: `emu log latest --event tlb.miss --limit 10`
    """
    history = r.open_run(run, plugins, stored)
    config = history.config
    hz = config["cpu"]["clock"]
    query = Query(config["mmu"]["page_size"], config["cpu"]["cores"])
    query.kinds = event_file.globs(",".join(events or ["*"]), "--event")
    query.threads = _checked(list(threads), history)
    query.addresses = [r.number_range("--address", each, r.ADDRESS) for each in addresses]
    query.lines = [r.number_range("--line", each, Integer(1)) for each in lines]
    if start is not None:
        query.first_cycle = r.number("--from", start, _TIME, hz)
    if end is not None:
        query.last_cycle = r.number("--to", end, _TIME, hz)
    if seq is not None:
        query.seqs = r.number_range("--seq", seq, Integer(1))
    query.limit = limit or query.limit
    write_bytes = sys.stdout.buffer.write
    view = EventLines(sys.stdout.write, wants_colour(), 0 if sys.stdout.isatty() else 1 << 16)
    sink = (lambda event: write_bytes(json_line(event))) if as_json else view.add
    try:
        history.feed(query.subscription(sink))
    finally:
        view.flush()
        sys.stdout.flush()
    r.say_which(run, history.place)


def _checked(globs: list[str], history: History) -> list[str]:
    """A name that matches no thread is a slip, and not a question whose answer is nothing."""
    names = history.summary["threads"] if history.summary else {}
    for glob in globs:
        if names and not any(names_thread(glob, name) for name in names):
            raise InputError(Place("--thread"), unknown("thread", glob, names))
    return globs
