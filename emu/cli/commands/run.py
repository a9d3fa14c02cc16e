"""`emu run`."""

from pathlib import Path

from emu.base.errors import InputError
from emu.cli import options as o
from emu.cli.running import run_and_show
from emu.runs.request import is_named_as_trace, scenario_workload


def command(
    scenario: o.Scenario,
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
    """Run a scenario, print a summary, and save the run.

    Example: `emu run tour -s mmu.tlb.entries=16`
    """
    try:
        workload = scenario_workload(scenario)
        request = o.request(workload, configs, settings, params, seed, plugins, case)
        run_and_show(request, out, log, as_json)
    except InputError as error:
        if error.place.file == scenario and is_named_as_trace(scenario) and Path(scenario).exists():
            error.add_note("if this is a trace, use `emu replay`")
        raise
