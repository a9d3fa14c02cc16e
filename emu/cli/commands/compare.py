"""`emu compare`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.comparison import Comparison, asks_for_change, of_configs, of_runs
from emu.analysis.gate import Gate
from emu.base.errors import InputError, Place
from emu.base.events import Record
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import print_json, printable
from emu.runs import event_file
from emu.runs.places import INCOMPLETE, claim, runs_within
from emu.runs.request import any_workload, is_stream, spool

_columns = click.option(
    "-c",
    "--config",
    "configs",
    multiple=True,
    metavar="CONFIG,KEY=VALUE",
    help="One column: a config, settings, or both, as in x86_64,mmu.asids=0. "
    "Settings alone change the first config named.",
)


@click.command
@click.argument(
    "subjects",
    nargs=-1,
    required=True,
    metavar="RUN RUN... | SCENARIO | TRACE",
    help="Two or more run folders, or one scenario or trace to run with each -c.",
)
@o.asked(configs=_columns)
@click.option(
    "--fail-if",
    multiple=True,
    metavar="CONDITION",
    help="Exit with 1 if this is true of a later run, as in 'cycles.total > +5%'.",
)
@click.option("--diverge", is_flag=True, help="Show the first event at which the runs differ.")
@click.option(
    "-e",
    "--event",
    "events",
    multiple=True,
    metavar="GLOB",
    help="Like --diverge, but look only at these kinds of event, and ignore times.",
)
@t.reading
@o.log()
@o.out()
@o.as_json
def command(
    subjects: Sequence[str],
    asked: o.Asked,
    fail_if: Sequence[str],
    diverge: bool,
    events: Sequence[str],
    reading: t.Reading,
    log: str,
    out: Path | None,
    as_json: bool,
) -> None:
    """Compare runs side by side.

    Give run folders, or give a scenario or trace and one -c for each run to make.

    Example: `emu compare tour -c arm926 -c arm1176`
    """
    gates = [Gate(condition) for condition in fail_if]
    kinds = ",".join(events) if events else None
    event_file.globs(kinds or "*", "--event")
    if len(subjects) == 1 and not asked.configs and len(runs := runs_within(subjects[0])) > 1:
        subjects = list(map(str, runs))
    if len(subjects) > 1:
        if asks_for_change(reading, *asked._replace(plugins=())):
            message = "stored runs cannot be changed; give one scenario or trace to run with -c"
            raise InputError(Place("emu compare"), message)
        comparison = of_runs(subjects, asked.plugins)
    else:
        if subjects[0] == "latest" or Path(subjects[0]).is_dir():
            raise InputError(Place(subjects[0]), "give another run folder to compare it with")
        subject = _kept(subjects[0], out) if is_stream(subjects[0]) else subjects[0]
        workload = any_workload(subject, asked.plugins, **reading)
        request = asked.request(workload)
        comparison = of_configs(request, out, log, store=True)
    tripped = [each for gate in gates for each in gate.trips(comparison)]
    parting = comparison.first_difference(kinds) if diverge or kinds else {}
    ok = comparison.ok and not tripped
    if as_json:
        extras = {"ok": ok, "tripped": tripped} | ({"divergence": parting} if parting else {})
        print_json(comparison.document() | extras)
    else:
        _show(comparison, parting, tripped)
    if not ok:
        sys.exit(1)


def _kept(stream: str, out: Path | None) -> Path:
    """Spool a stream beside the runs that share it, so that they can be run again."""
    folder = claim("input", out, inside=True)
    path = spool(stream, folder)
    (folder / INCOMPLETE).unlink()
    return path


def _show(comparison: Comparison, parting: dict[str, Record | None], tripped: list[Record]) -> None:
    from emu.cli import comparison_view as view

    view.show_comparison(comparison)
    view.show_divergence(comparison, parting)
    folders = ", ".join(str(result.folder) for result in comparison.results.values())
    print(f"\nRuns: {printable(folders)}", flush=True)
    view.show_tripped(tripped)
