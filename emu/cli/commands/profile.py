"""`emu profile`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.terminal import print_json
from emu.cli.trace_progress import trace_progress
from emu.profiling.ranking import CYCLES, VIEWS, check_metric, profile

_ROWS_SHOWN = 15


@click.command
@r.run
@click.option(
    "--by", default="function", metavar="|".join(VIEWS), help="What to split the costs by."
)
@click.option("--sort", default=CYCLES, metavar="METRIC", help="Rank the rows by this metric.")
@click.option(
    "-m",
    "--metric",
    "metrics",
    multiple=True,
    metavar="METRIC",
    help="Add a column for this metric.",
)
@click.option(
    "--top",
    type=int,
    metavar="N",
    help=f"Show N rows, and sum the rest. By default {_ROWS_SHOWN}, or all in JSON.",
)
@r.plugins
@o.as_json
def command(
    run: str,
    by: str,
    sort: str,
    metrics: Sequence[str],
    top: int | None,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Say which function, line, allocation or region costs most.

    It splits a run's cycles, misses and faults among them. The first profile of a run must make the
    run again. The counts are then kept in the run's folder.

    Example: `emu profile latest --by line`
    """
    history = r.open_run(run, plugins)
    extra = [name.strip() for each in metrics for name in each.split(",")]
    for name in extra:
        check_metric(history, name, "--metric")
    with trace_progress():
        document = profile(history, by, sort, _ROWS_SHOWN if top is None and not as_json else top)
    if as_json:
        print_json(document)
    else:
        from emu.cli.profile_view import show_profile

        show_profile(document, history, extra)
    r.say_which(run, history.place)
