"""`emu explore`."""

from functools import partial
from pathlib import Path

import click

from emu.analysis.explore import search
from emu.base.events import Record
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.trials_view import log_option, out_option, search_and_show
from emu.runs.request import scenario_workload


@click.command
@o.scenario
@click.option(
    "--seeds",
    type=o.Between(1, 10**6),
    default=100,
    metavar="N",
    help="How many schedules to try. Each has its own seed, counting up from --seed.",
)
@o.asked()
@o.jobs
@log_option
@out_option
@o.as_json
def command(
    scenario: str,
    seeds: int,
    asked: o.Asked,
    jobs: int | None,
    log: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Look for races, by running a scenario under many schedules.

    It reports each seed that fails, with a command that makes the failure again.

    Example: `emu explore mine.yaml --seeds 200`
    """
    request = asked.request(scenario_workload(scenario))
    explore = partial(search, n_seeds=seeds, jobs=jobs)
    search_and_show(request, explore, "seed", _verdict, out, log, as_json)


def _verdict(report: Record) -> str:
    return f"{len(report['failures']):,} of {counted(report['seeds'], 'schedule')} failed"
