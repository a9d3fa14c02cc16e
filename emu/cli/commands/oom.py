"""`emu oom`."""

from functools import partial

from emu.analysis.oom import search
from emu.base.events import Record
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.trials_view import Log, Out, search_and_show
from emu.runs.request import scenario_workload


def command(
    scenario: o.Scenario,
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
    """Find the leaks that happen only when memory runs out.

    It runs the scenario with its first allocation failing, then its second, and so on. It reports
    each run that leaks or panics.

    Example: `emu oom orphaned_by_leave`
    """
    request = o.request(scenario_workload(scenario), configs, settings, params, seed, plugins, case)
    search_and_show(request, partial(search, jobs=jobs), "k", _verdict, out, log, as_json)


def _verdict(report: Record) -> str:
    failed = f"{counted(report['attempts'], 'allocation')} failed in turn"
    if report["ok"]:
        return f"{failed}, and no path leaks or panics"
    return (
        f"{failed}; {len(report['failures']):,} of the {report['attempts'] + 1:,} paths went wrong"
    )
