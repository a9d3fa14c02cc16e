"""`emu oom`."""

from functools import partial
from pathlib import Path

import click

from emu.analysis.oom import search
from emu.base.events import Record
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.trials_view import log_option, out_option, search_and_show
from emu.runs.request import scenario_workload


@click.command
@o.scenario
@o.asked()
@o.jobs
@log_option
@out_option
@o.as_json
def command(
    scenario: str, asked: o.Asked, jobs: int | None, log: str, out: Path | None, as_json: bool
) -> None:
    """Find the leaks that happen only when memory runs out.

    It runs the scenario with its first allocation failing, then its second, and so on. It reports
    each run that leaks or panics.

    Example: `emu oom orphaned_by_leave`
    """
    request = asked.request(scenario_workload(scenario))
    search_and_show(request, partial(search, jobs=jobs), "k", _verdict, out, log, as_json)


def _verdict(report: Record) -> str:
    failed = f"{counted(report['attempts'], 'allocation')} failed in turn"
    if report["ok"]:
        return f"{failed}, and no path leaks or panics"
    return (
        f"{failed}; {len(report['failures']):,} of the {report['attempts'] + 1:,} paths went wrong"
    )
