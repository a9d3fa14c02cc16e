"""`emu compare`."""

from typing import Annotated

import typer

from emu.analysis.comparison import Comparison, columns, named, stored
from emu.base.errors import InputError, Place
from emu.cli import options as o
from emu.cli.comparison_view import show_comparison
from emu.cli.terminal import print_json, printable
from emu.runs.request import any_workload
from emu.runs.result import run_plans


def command(
    subjects: Annotated[
        list[str], typer.Argument(metavar="RUN RUN... | SCENARIO | TRACE", show_default=False)
    ],
    configs: o.Configs = None,
    settings: o.Settings = None,
    params: o.Params = None,
    case: o.CaseName = None,
    format: o.TraceFormat = None,
    seed: o.Seed = 0,
    log: o.Log = "auto",
    out: o.Out = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Show run folders side by side; or run a scenario or trace with each -c as a column."""
    if len(subjects) > 1:
        if configs or settings or params:
            message = "stored runs cannot be changed; give one scenario with -c, -s or -p"
            raise InputError(Place("emu compare"), message)
        comparison = Comparison(named(map(stored, subjects)))
    else:
        workload = any_workload(subjects[0], tuple(plugins or ()), format=format)
        plans = columns(o.request(workload, configs, settings, params, seed, plugins, case))
        results = run_plans([plan for _, plan in plans], out, log, store=True)
        comparison = Comparison(named(zip([name for name, _ in plans], results, strict=True)))
    if as_json:
        print_json(comparison.document())
    else:
        show_comparison(comparison)
        folders = ", ".join(str(result.folder) for result in comparison.results.values())
        print(f"\nRuns: {printable(folders)}")
    if not comparison.ok:
        raise typer.Exit(1)
