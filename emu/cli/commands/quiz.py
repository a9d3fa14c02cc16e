"""`emu quiz`."""

from collections.abc import Sequence
from pathlib import Path

import click

from emu.base.plugins import modules_in
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.terminal import print_json, printable
from emu.quizzes.setting import KINDS, quiz


@click.command
@click.argument("kind", help=f"One of {', '.join(modules_in(KINDS))}.")
@click.option(
    "--roster",
    type=Path,
    required=True,
    metavar="FILE",
    help="A name on each line, or a CSV file with a `student` column.",
)
@o.out("The folder to write.", "DIR", required=True)
@click.option(
    "--policy",
    multiple=True,
    metavar="A,B",
    help="The policies to ask about, in place of the usual ones.",
)
@click.option(
    "--seed",
    type=o.Between(0, (1 << 63) - 1),
    metavar="N",
    help="The same seed sets the same problems again. By default it is random, and is kept in "
    "quiz.json.",
)
@o.as_json
def command(
    kind: str, roster: Path, out: Path, policy: Sequence[str], seed: int | None, as_json: bool
) -> None:
    """Set each student a problem of their own.

    Each gets a handout and a blank answer file, and you get the key.

    Example: `emu quiz replacement --roster class.txt -o quiz`
    """
    made = quiz(kind, roster, out, seed, policy)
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
