"""`emu run`."""

from pathlib import Path

import click

from emu.base.errors import InputError
from emu.cli import options as o
from emu.cli.running import run_and_show
from emu.runs.request import is_named_as_trace, scenario_workload


@click.command
@o.scenario
@o.asked()
@o.log()
@o.out()
@o.as_json
def command(scenario: str, asked: o.Asked, log: str, out: Path | None, as_json: bool) -> None:
    """Run a scenario, print a summary, and save the run.

    Example: `emu run tour -s mmu.tlb.entries=16`
    """
    try:
        workload = scenario_workload(scenario)
        request = asked.request(workload)
        run_and_show(request, out, log, as_json)
    except InputError as error:
        if error.place.file == scenario and is_named_as_trace(scenario) and Path(scenario).exists():
            error.add_note("if this is a trace, use `emu replay`")
        raise
