"""`emu quiz`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from emu.base.plugins import modules_in
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.terminal import print_json, printable
from emu.quizzes.setting import KINDS, quiz


def command(
    kind: Annotated[str, Argument(help=f"One of {', '.join(modules_in(KINDS))}.")],
    roster: Annotated[
        Path,
        Option(metavar="FILE", help="A name on each line, or a CSV file with a `student` column."),
    ],
    out: Annotated[Path, Option("-o", "--out", metavar="DIR", help="The folder to write.")],
    policy: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="The policies to ask about, in place of the usual ones."),
    ] = None,
    seed: Annotated[
        int | None,
        Option(
            min=0,
            max=(1 << 63) - 1,
            metavar="N",
            help="Sets the same problems again. By default it is random, and kept in quiz.json.",
        ),
    ] = None,
    as_json: o.Json = False,
) -> None:
    """Set each student a problem of their own.

    Each gets a handout and a blank answer file, and you get the key.

    Example: `emu quiz replacement --roster class.txt -o quiz`
    """
    made = quiz(kind, roster, out, seed, policy or ())
    if as_json:
        print_json(made)
        return
    n_kept = len(made["students"]) - len(made["added"])
    print(
        f"Set {made['kind']} ({', '.join(made['policies'])}) for "
        f"{counted(len(made['added']), 'student')}, out of {made['out_of']} marks."
        + f" Kept the {n_kept:,} set before."
        * bool(n_kept)
    )
    print(printable(f"Give out {out / 'handouts'} and {out / 'answers'}, and keep the rest."))
