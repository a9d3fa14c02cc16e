"""`emu explain`."""

from typing import Annotated

from typer import Option

from emu.analysis.explain import explain
from emu.cli import options as o
from emu.cli.reading import ADDRESS, Run, Stored, TrustedPlugins, number, open_run, say_which
from emu.cli.terminal import print_json

MOST_ACCESSES = 10_000


def command(
    run: Run = "latest",
    slowest: Annotated[
        int | None,
        Option(
            min=1, max=MOST_ACCESSES, metavar="N", help="Explain the N slowest accesses of the run."
        ),
    ] = None,
    seq: Annotated[
        int | None, Option(metavar="N", help="Explain the event with this number.")
    ] = None,
    address: Annotated[
        str | None,
        Option(metavar="A", help="Tell the history of this address, its page and its cell."),
    ] = None,
    findings: Annotated[bool, Option("--findings", help="Explain each finding and panic.")] = False,
    stored: Stored = False,
    plugins: TrustedPlugins = None,
    as_json: o.Json = False,
) -> None:
    """Say where an access's cycles went, or what led to a bug.

    With no option, it explains the run's findings and its slowest access.

    Example: `emu explain latest --slowest 3`
    """
    history = open_run(run, plugins, stored)
    where = None if address is None else number("--address", address, ADDRESS)
    document = explain(history, slowest, seq, where, findings)
    if as_json:
        print_json(document)
    else:
        from emu.cli.explain_view import show_explanation

        show_explanation(document, history)
    say_which(run, history.place)
