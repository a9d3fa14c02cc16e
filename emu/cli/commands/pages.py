"""`emu pages`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.analysis.frame_table import DEFAULT_POLICIES, pages
from emu.base.errors import InputError, Place
from emu.cli import frame_table_view as view
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import print_json

_FORMATS = ("markdown", "latex", "csv")


@click.command
@click.argument(
    "references",
    nargs=-1,
    required=True,
    metavar="REFERENCES|TRACE",
    help="Pages, such as 7,0,1,2w or A,B,C; or a file.",
)
@click.option("--frames", type=int, required=True, metavar="N", help="How many frames there are.")
@t.reading
@click.option(
    "--policy",
    multiple=True,
    metavar="A,B",
    help=f"The policies: {DEFAULT_POLICIES} by default. An option is written aging:bits=4.",
)
@click.option(
    "--to",
    type=click.Choice(_FORMATS, case_sensitive=False),
    metavar="|".join(_FORMATS),
    help="Print it for slides or a spreadsheet.",
)
@click.option(
    "--bits",
    is_flag=True,
    help="Also show referenced and dirty bits, the clock's hand, and aging's counters.",
)
@click.option(
    "--page-size", metavar="SIZE", help="The page size for a trace of addresses. By default, 4KiB."
)
@o.seed
@o.plugins
@o.as_json
def command(
    references: Sequence[str],
    frames: int,
    reading: t.Reading,
    policy: Sequence[str],
    to: str | None,
    bits: bool,
    page_size: str | None,
    seed: int,
    plugins: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Draw the textbook's table of frames against time.

    It draws one table for each replacement policy.

    Example: `emu pages 7,0,1,2,0,3,0,4 --frames 3`
    """
    if as_json and to:
        raise InputError(Place("--to"), "give either --to or --json")
    table = pages(
        " ".join(references),
        frames,
        ",".join(policy or [DEFAULT_POLICIES]),
        bits=bits,
        page_size=page_size,
        seed=seed,
        plugins=plugins,
        **reading,
    )
    if as_json:
        print_json(table)
    else:
        view.WRITERS[to](view.grid(table, bits))
