"""`emu sweep`."""

import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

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


@t.reads_traces
def command(
    subject: Annotated[
        str, Argument(metavar="SCENARIO|TRACE", help="What to run.", show_default=False)
    ],
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B,C",
            help="Try each of these values. KEY is a config key, params.NAME or config. "
            "A value may be a range: 1..8, 0..100+20 or 16..1024x2.",
        ),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="Run each combination with N seeds.")] = 1,
    metrics: Annotated[
        list[str] | None,
        Option("-m", "--metric", metavar="NAME", help="Show this metric in the table."),
    ] = None,
    least: Annotated[
        str | None,
        Option(metavar="METRIC", help=f"Rank by the least of this, in place of {CYCLES}."),
    ] = None,
    most: Annotated[str | None, Option(metavar="METRIC", help="Rank by the most of this.")] = None,
    jobs: Annotated[
        int | None,
        Option(
            "-j",
            "--jobs",
            metavar="N",
            help="How many to run at once. By default, one for each core of this computer.",
        ),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    configs: o.Configs = None,
    settings: o.Settings = None,
    params: o.Params = None,
    case: o.CaseName = None,
    *,
    reading: t.Reading,
    seed: o.Seed = 0,
    log: Annotated[
        str,
        Option(
            metavar="auto|all|off|GLOB,GLOB",
            help="With all, or a pattern such as 'tlb.*', save those events of every run.",
        ),
    ] = "auto",
    out: Annotated[
        Path | None,
        Option(
            "-o", "--out", metavar="DIR", help="Where to save it. By default, logs/NAME-sweep-N."
        ),
    ] = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Run a scenario or trace at every combination of settings.

    To resume a sweep that was interrupted, run the same command again.

    Example: `emu sweep tour --vary mmu.tlb.entries=8..64x2`
    """
    if least and most:
        raise InputError(Place("--most"), "give --least or --most, not both")
    for option, names in (("--metric", metrics), ("--least", [least]), ("--most", [most])):
        for name in filter(None, names or ()):
            if name not in catalog.metrics():
                raise InputError(Place(option), unknown("metric", name, catalog.metrics()))
    workload = any_workload(subject, tuple(plugins or ()), **reading)
    request = o.request(workload, configs, settings, params, seed, plugins, case)
    if scheduler:
        logging.disable()  # Dask logs a traceback for what emu reports in a line
    grid = Grid(request, _axes(vary or []), seeds, log)
    sweep = run_grid(grid, out, True, jobs, scheduler, note)
    goal = least or most or CYCLES
    if sweep.folder:
        Goal(goal, most is not None, tuple(metrics or ())).save(sweep.folder)
    if as_json:
        print_json(sweep.document(goal, most is not None))
    else:
        from emu.cli.sweep_view import show_sweep

        show_sweep(sweep, metrics or [], goal, most is not None)
    if not sweep.ok:
        raise typer.Exit(1)


def _axes(written: list[str]) -> dict[str, str]:
    axes: dict[str, str] = {}
    for item in written:
        ((key, values),) = o.pairs("--vary", [item]).items()
        if key in axes:
            raise InputError(Place(f"--vary {key}"), "it is varied twice; join the two lists")
        axes[key] = values
    return axes
