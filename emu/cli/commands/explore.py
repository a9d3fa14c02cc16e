"""`emu explore`."""

from functools import partial
from typing import Annotated

from typer import Option

from emu.analysis.explore import search
from emu.base.events import Record
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.trials_view import Log, Out, search_and_show
from emu.runs.request import scenario_workload


def command(
    scenario: o.Scenario,
    seeds: Annotated[
        int,
        Option(
            min=1,
            max=10**6,
            metavar="N",
            help="How many schedules to try. Their seeds count up from --seed.",
        ),
    ] = 100,
    configs: o.Configs = None,
    settings: o.Settings = None,
    params: o.Params = None,
    case: o.CaseName = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    log: Log = "auto",
    out: Out = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Look for races, by running a scenario under many schedules.

    It reports each seed that fails, with a command that makes the failure again.

    Example: `emu explore mine.yaml --seeds 200`
    """
    request = o.request(scenario_workload(scenario), configs, settings, params, seed, plugins, case)
    explore = partial(search, n_seeds=seeds, jobs=jobs)
    search_and_show(request, explore, "seed", _verdict, out, log, as_json)


def _verdict(report: Record) -> str:
    return f"{len(report['failures']):,} of {counted(report['seeds'], 'schedule')} failed"
