"""`emu profile`."""

from typing import Annotated

from typer import Option

from emu.cli import options as o
from emu.cli.reading import Run, TrustedPlugins, open_run, say_which
from emu.cli.terminal import print_json
from emu.cli.trace_progress import trace_progress
from emu.profiling.ranking import CYCLES, VIEWS, check_metric, profile

_ROWS_SHOWN = 15


def command(
    run: Run = "latest",
    by: Annotated[
        str, Option(metavar="|".join(VIEWS), help="What to split the costs by.")
    ] = "function",
    sort: Annotated[str, Option(metavar="METRIC", help="Rank the rows by this metric.")] = CYCLES,
    metrics: Annotated[
        list[str] | None, Option("-m", "--metric", metavar="METRIC", help="Show this metric too.")
    ] = None,
    top: Annotated[
        int | None,
        Option(
            metavar="N",
            help=f"Show N rows, and sum the rest. By default {_ROWS_SHOWN}, or all in JSON.",
        ),
    ] = None,
    plugins: TrustedPlugins = None,
    as_json: o.Json = False,
) -> None:
    """Say which function, line, allocation or region costs most.

    It splits a run's cycles, misses and faults among them. The first profile of a run must make the
    run again. The counts are then kept in the run's folder.

    Example: `emu profile latest --by line`
    """
    history = open_run(run, plugins)
    extra = [name.strip() for each in metrics or () for name in each.split(",")]
    for name in extra:
        check_metric(history, name, "--metric")
    with trace_progress():
        document = profile(history, by, sort, _ROWS_SHOWN if top is None and not as_json else top)
    if as_json:
        print_json(document)
    else:
        from emu.cli.profile_view import show_profile

        show_profile(document, history, extra)
    say_which(run, history.place)
