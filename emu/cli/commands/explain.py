"""`emu explain`."""

from pathlib import Path

import click

from emu.analysis.explain import explain
from emu.cli import options as o
from emu.cli import reading as r
from emu.cli.terminal import print_json

MOST_ACCESSES = 10_000


@click.command
@r.run
@click.option(
    "--slowest",
    type=o.Between(1, MOST_ACCESSES),
    metavar="N",
    help="Explain the N slowest accesses of the run.",
)
@click.option("--seq", type=int, metavar="N", help="Explain the event with this number.")
@click.option(
    "--address", metavar="A", help="Tell the history of this address, its page and its cell."
)
@click.option("--findings", is_flag=True, help="Explain each finding and panic.")
@r.stored
@r.plugins
@o.as_json
def command(
    run: str,
    slowest: int | None,
    seq: int | None,
    address: str | None,
    findings: bool,
    stored: bool,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Say where an access's cycles went, or what led to a bug.

    With no option, it explains the run's findings and its slowest access.

    Example: `emu explain latest --slowest 3`
    """
    history = r.open_run(run, plugins, stored)
    where = None if address is None else r.number("--address", address, r.ADDRESS)
    document = explain(history, slowest, seq, where, findings)
    if as_json:
        print_json(document)
    else:
        from emu.cli.explain_view import show_explanation

        show_explanation(document, history)
    r.say_which(run, history.place)
