"""`emu pages`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from emu.analysis.frame_table import DEFAULT_POLICIES, pages
from emu.base.errors import InputError, Place
from emu.cli import frame_table_view as view
from emu.cli import options as o
from emu.cli import trace_options as t
from emu.cli.terminal import print_json


class Format(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


@t.reads_traces
def command(
    references: Annotated[
        list[str],
        Argument(metavar="REFERENCES|TRACE", help="Pages, such as 7,0,1,2w or A,B,C; or a file."),
    ],
    frames: Annotated[int, Option(metavar="N", help="How many frames there are.")],
    reading: t.Reading,
    policy: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help=f"The policies: {DEFAULT_POLICIES} by default. An option is written aging:bits=4.",
        ),
    ] = None,
    to: Annotated[
        Format | None,
        Option(
            case_sensitive=False,
            metavar="|".join(Format),
            help="Print it for slides or a spreadsheet.",
        ),
    ] = None,
    bits: Annotated[
        bool, Option("--bits", help="Add referenced and dirty bits, hands and counters.")
    ] = False,
    page_size: Annotated[
        str | None,
        Option(metavar="SIZE", help="The page size for a trace of addresses. By default, 4KiB."),
    ] = None,
    seed: o.Seed = 0,
    plugins: o.PluginFiles = None,
    as_json: o.Json = False,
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
        plugins=plugins or (),
        **reading,
    )
    if as_json:
        print_json(table)
    else:
        view.WRITERS[to](view.grid(table, bits))
