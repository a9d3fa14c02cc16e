"""`emu run`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.base.errors import InputError
from emu.cli import options as o
from emu.cli.running import run_and_show
from emu.runs.request import is_named_as_trace, scenario_workload


@click.command
@o.scenario
@o.configs
@o.settings
@o.params
@o.case
@o.seed
@o.log()
@o.out()
@o.plugins
@o.as_json
def command(
    scenario: str,
    configs: Sequence[str],
    settings: Sequence[str],
    params: Sequence[str],
    case: str | None,
    seed: int,
    log: str,
    out: Path | None,
    plugins: tuple[Path, ...],
    as_json: bool,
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
