"""`emu gantt`."""

import click

from emu.analysis.gantt import gantt
from emu.base.errors import InputError, Place
from emu.base.scalars import MAX_COUNT, Cycles
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.gantt_view import show_gantt
from emu.cli.terminal import print_json

_TIME = Cycles(0, MAX_COUNT)


@click.command
@r.run
@click.option("--from", "start", metavar="T", help="Draw from this cycle, or a time such as 2ms.")
@click.option("--to", "end", metavar="T", help="Draw up to this cycle or time.")
@o.as_json
def command(run: str, start: str | None, end: str | None, as_json: bool) -> None:
    """Draw when each thread ran, and how long it waited.

    Example: `emu gantt latest --to 2ms`
    """
    history = r.open_run(run)
    chart, cpu = gantt(history), history.config["cpu"]
    if as_json:
        if start or end:
            raise InputError(Place("--json"), "it gives the whole run; leave out --from and --to")
        print_json(chart)
        return
    first = r.number("--from", start or "0", _TIME, cpu["clock"])
    last = min(r.number("--to", end, _TIME, cpu["clock"]) if end else MAX_COUNT, chart["cycles"])
    if (start or end) and first >= last:
        message = (
            f"nothing lies from cycle {first:,} to {last:,}; the run ends at {chart['cycles']:,}"
        )
        raise InputError(Place("--from" if start else "--to"), message)
    show_gantt(chart, first, last, cpu["cores"])
