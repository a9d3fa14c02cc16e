"""What the commands that read a stored run share: opening it, and numbers in their options."""

import sys
from pathlib import Path

import click

from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import InputError, Place
from emu.base.scalars import Integer, Size
from emu.cli.terminal import note
from emu.runs.folder import RunFolder
from emu.runs.history import History
from emu.runs.places import LOGS, runs_within

run = click.argument(
    "run",
    default="latest",
    help="A run's folder. By default `latest`, which is the newest run in `logs`.",
)
stored = click.option(
    "--stored",
    is_flag=True,
    help="Use just the stored events, and never run again to make the missing ones.",
)
plugins = click.option(
    "--plugin",
    "plugins",
    type=Path,
    multiple=True,
    metavar="FILE.py",
    help="Allow a plug-in that the run used to be loaded again.",
)


class _Address(Size):
    show = staticmethod("{:#x}".format)


ADDRESS = _Address(0, (1 << 64) - 1)


def open_run(name: str, plugins: tuple[Path, ...] = (), stored: bool = False) -> History:
    """For the run that a user's RUN argument means."""
    folder = RunFolder.find(name, plugins)
    if name == "latest" and folder.manifest["case"] is not None:
        note(f"latest is {folder.path}, which holds only the case '{folder.manifest['case']}'")
    return noting(History.of(folder, stored))


def say_which(name: str, path: object) -> None:
    """Name the folder that was taken, if the user did not. Call it last, so that it is in sight."""
    sys.stdout.flush()
    if name == "latest":
        note(f"This is {path}, the latest in {LOGS}")
    elif len(runs_within(name)) > 1:
        note(f"{name} holds several runs; this is the latest, {path}")


def noting(history: History) -> History:
    """Have it say when events are missing, unless the user asked for just the stored ones."""
    if not history.stored:
        history.on_note = note
    return history


def number(option: str, written: str, kind: Integer, hz: int = 1) -> int:
    """An option's value, with units. `hz` turns a time into cycles."""
    return kind.convert(text(written.strip(), Place(option)), Constants(hz=hz))


def number_range(option: str, written: str, kind: Integer) -> tuple[int, int]:
    """Read `A`, or `A..B` with both included. Gives the first, and one past the last."""
    first, dots, last = written.partition("..")
    start = number(option, first, kind)
    end = number(option, last, kind) if dots else start
    if end < start:
        raise InputError(Place(option), f"'{written}' runs backwards; write {last}..{first}")
    return start, end + 1
