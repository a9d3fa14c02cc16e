"""`emu gantt`."""

from typing import Annotated

from typer import Option

from emu.analysis.gantt import gantt
from emu.base.errors import InputError, Place
from emu.base.scalars import MAX_COUNT, Cycles
from emu.cli import options as o
from emu.cli.gantt_view import show_gantt
from emu.cli.reading import Run, number, open_run
from emu.cli.terminal import print_json

_TIME = Cycles(0, MAX_COUNT)


def command(
    run: Run = "latest",
    start: Annotated[
        str | None,
        Option("--from", metavar="T", help="Draw from this cycle, or a time such as 2ms."),
    ] = None,
    end: Annotated[
        str | None, Option("--to", metavar="T", help="Draw up to this cycle or time.")
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Draw when each thread ran, and how long it waited.

    Example: `emu gantt latest --to 2ms`
    """
    history = open_run(run)
    chart, cpu = gantt(history), history.config["cpu"]
    if as_json:
        if start or end:
            raise InputError(Place("--json"), "it gives the whole run; leave out --from and --to")
        print_json(chart)
        return
    first = number("--from", start or "0", _TIME, cpu["clock"])
    last = min(number("--to", end, _TIME, cpu["clock"]) if end else MAX_COUNT, chart["cycles"])
    if (start or end) and first >= last:
        message = (
            f"nothing lies from cycle {first:,} to {last:,}; the run ends at {chart['cycles']:,}"
        )
        raise InputError(Place("--from" if start else "--to"), message)
    show_gantt(chart, first, last, cpu["cores"])
