"""`emu sweep`."""

import logging
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.headlines import CYCLES
from emu.analysis.sweeps.goal import Goal
from emu.analysis.sweeps.grid import Grid
from emu.analysis.sweeps.runner import run_grid
from emu.base import catalog
from emu.base.errors import InputError, Place, unknown
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import note, print_json
from emu.runs.request import any_workload


@click.command
@click.argument("subject", metavar="SCENARIO|TRACE", help="A scenario or a trace.")
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=A,B,C",
    help="Try each of these values. KEY is a config key, params.NAME or config. "
    "A value may be a range: 1..8, 0..100+20 or 16..1024x2.",
)
@click.option(
    "--seeds", type=int, default=1, metavar="N", help="Run each combination with N seeds."
)
@click.option(
    "-m",
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Show this metric in the table.",
)
@click.option("--least", metavar="METRIC", help=f"Rank by the least of this, in place of {CYCLES}.")
@click.option("--most", metavar="METRIC", help="Rank by the most of this.")
@o.jobs
@click.option(
    "--scheduler", metavar="ADDRESS", help="Make the runs on the Dask cluster at this address."
)
@o.asked()
@t.reading
@o.log("With all, or a pattern such as 'tlb.*', save those events of every run.")
@o.out("Where to save the sweep. By default, logs/NAME-sweep-N.", "DIR")
@o.as_json
def command(
    subject: str,
    vary: Sequence[str],
    seeds: int,
    metrics: Sequence[str],
    least: str | None,
    most: str | None,
    jobs: int | None,
    scheduler: str | None,
    asked: o.Asked,
    reading: t.Reading,
    log: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Run a scenario or trace at every combination of settings.

    To resume a sweep that was interrupted, run the same command again.

    Example: `emu sweep tour --vary mmu.tlb.entries=8..64x2`
    """
    if least and most:
        raise InputError(Place("--most"), "give --least or --most, not both")
    for option, names in (("--metric", metrics), ("--least", [least]), ("--most", [most])):
        for name in filter(None, names):
            if name not in catalog.metrics():
                raise InputError(Place(option), unknown("metric", name, catalog.metrics()))
    workload = any_workload(subject, asked.plugins, **reading)
    request = asked.request(workload)
    if scheduler:
        logging.disable()  # Dask logs a traceback for what emu reports in a line
    grid = Grid(request, _axes(vary), seeds, log)
    sweep = run_grid(grid, out, True, jobs, scheduler, note)
    goal = least or most or CYCLES
    if sweep.folder:
        Goal(goal, most is not None, tuple(metrics)).save(sweep.folder)
    if as_json:
        print_json(sweep.document(goal, most is not None))
    else:
        from emu.cli.sweep_view import show_sweep

        show_sweep(sweep, list(metrics), goal, most is not None)
    if not sweep.ok:
        sys.exit(1)


def _axes(written: Sequence[str]) -> dict[str, str]:
    axes: dict[str, str] = {}
    for item in written:
        ((key, values),) = o.pairs("--vary", [item]).items()
        if key in axes:
            raise InputError(Place(f"--vary {key}"), "it is varied twice; join the two lists")
        axes[key] = values
    return axes
