"""`emu show`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.moments import moment, show
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.terminal import print_json
from emu.runs.places import located
from emu.runs.state import PARTS
from emu.runs.state.window import MOST_ROWS

_ROWS_ON_SCREEN = 64


@click.command
@r.run
@click.argument(
    "parts", nargs=-1, metavar="[PART]...", help=f"Any of {', '.join(PARTS)}. By default, all."
)
@click.option(
    "--at", type=int, metavar="SEQ", help="Show the moment just after the event with this number."
)
@click.option(
    "--rows",
    type=int,
    metavar="N",
    help=f"Rows in a table. By default {_ROWS_ON_SCREEN}, or {MOST_ROWS:,} in JSON.",
)
@click.option("--near", metavar="A", help="In a long table, keep the rows near this address.")
@r.plugins
@o.as_json
def command(
    run: str,
    parts: Sequence[str],
    at: int | None,
    rows: int | None,
    near: str | None,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Draw the inside of the machine, at any moment of a run.

    It shows the TLBs, page tables, frames, caches, heaps, objects and threads. Without --at, the
    moment is just before the last thread ended.

    Example: `emu show latest tlb --at 100`
    """
    if run in PARTS and not located(run).exists():
        run, parts = "latest", [run, *(parts or [])]
    history = r.open_run(run, plugins)
    if rows is None:
        rows = MOST_ROWS if as_json else _ROWS_ON_SCREEN
    address = None if near is None else r.number("--near", near, r.ADDRESS)
    if as_json:
        print_json(show(history, at, parts, rows, address))
    else:
        from emu.cli.state_view import show_state

        show_state(moment(history, at, parts, rows, address), history, bool(parts))
    r.say_which(run, history.place)
