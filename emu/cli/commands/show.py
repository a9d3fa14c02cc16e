"""`emu show`."""

from typing import Annotated

from typer import Argument, Option

from emu.analysis.moments import moment, show
from emu.cli import options as o
from emu.cli.reading import ADDRESS, Run, TrustedPlugins, number, open_run, say_which
from emu.cli.terminal import print_json
from emu.runs.places import located
from emu.runs.state import PARTS
from emu.runs.state.window import MOST_ROWS

_ROWS_ON_SCREEN = 64


def command(
    run: Run = "latest",
    parts: Annotated[
        list[str] | None,
        Argument(metavar="[PART]...", help=f"Any of {', '.join(PARTS)}. By default, all."),
    ] = None,
    at: Annotated[
        int | None,
        Option(metavar="SEQ", help="Show the moment just after the event with this number."),
    ] = None,
    rows: Annotated[
        int | None,
        Option(
            metavar="N",
            help=f"Rows in a table. By default {_ROWS_ON_SCREEN}, or {MOST_ROWS:,} in JSON.",
        ),
    ] = None,
    near: Annotated[
        str | None, Option(metavar="A", help="In a long table, keep the rows near this address.")
    ] = None,
    plugins: TrustedPlugins = None,
    as_json: o.Json = False,
) -> None:
    """Draw the inside of the machine, at any moment of a run.

    It shows the TLBs, page tables, frames, caches, heaps, objects and threads. Without --at, the
    moment is just before the last thread ended.

    Example: `emu show latest tlb --at 100`
    """
    if run in PARTS and not located(run).exists():
        run, parts = "latest", [run, *(parts or [])]
    history = open_run(run, plugins)
    if rows is None:
        rows = MOST_ROWS if as_json else _ROWS_ON_SCREEN
    address = None if near is None else number("--near", near, ADDRESS)
    if as_json:
        print_json(show(history, at, parts or (), rows, address))
    else:
        from emu.cli.state_view import show_state

        show_state(moment(history, at, parts or (), rows, address), history, bool(parts))
    say_which(run, history.place)
