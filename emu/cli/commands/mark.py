"""`emu mark`."""

from pathlib import Path
from statistics import fmean

import click

from emu.base.events import Record
from emu.base.units import counted
from emu.cli import options as o
from emu.cli.terminal import note, print_json, printable
from emu.quizzes.marking import mark

_MOST_NAMED = 10


@click.command
@click.argument("quiz", type=Path, help="The folder that `emu quiz` wrote.")
@click.argument("submissions", type=Path, help="A folder with a STUDENT.yaml for each student.")
@o.out("Write the marks here, and not on screen.", "FILE.csv")
@o.as_json
def command(quiz: Path, submissions: Path, out: Path | None, as_json: bool) -> None:
    """Mark the answers to a quiz, with feedback for each student.

    Example: `emu mark quiz answers -o marks.csv`
    """
    marked = mark(quiz, submissions, out)
    if as_json:
        print_json(marked)
        return
    rows, missing = marked["rows"], marked["missing"]
    if out is None:
        for row in rows:
            _show(row)
    marks = [row["mark"] for row in rows if row["student"] not in missing]
    mean = f", with a mean of {fmean(marks):.1f} out of {rows[0]['out_of']}" if marks else ""
    print(f"Marked {len(marks):,} of {counted(len(rows), 'student')}{mean}.")
    if missing:
        print(f"Nothing from: {_named(missing)}")
    if marked["unmatched"]:
        note(f"Not marked, as no student's answer file: {_named(marked['unmatched'])}")
    if out is not None:
        print(f"Wrote {printable(out)}")


def _show(row: Record) -> None:
    print(f"{printable(row['student'])}: {row['mark']} of {row['out_of']}")
    for line in row["feedback"].splitlines():
        print(f"  {printable(line)}")


def _named(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return printable(", ".join(names[:_MOST_NAMED])) + more
