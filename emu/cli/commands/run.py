"""`emu run`."""

from typing import Annotated

from typer import Argument

from emu.cli import options as o
from emu.cli.running import run_and_show
from emu.runs.request import scenario_workload


def command(
    scenario: Annotated[str, Argument(help="A YAML file, or a bundled scenario's name.")],
    configs: o.Configs = None,
    settings: o.Settings = None,
    params: o.Params = None,
    case: o.CaseName = None,
    seed: o.Seed = 0,
    log: o.Log = "auto",
    out: o.Out = None,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
) -> None:
    """Run a scenario, print a summary, and write a run folder."""
    request = o.request(scenario_workload(scenario), configs, settings, params, seed, plugins, case)
    run_and_show(request, out, log, as_json)
