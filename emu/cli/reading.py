"""What the commands that read a stored run share: opening it, and numbers in their options."""

from typing import Annotated

from typer import Argument

from emu.base.constants import Constants
from emu.base.document import text
from emu.base.errors import InputError, Place
from emu.base.scalars import Integer, Size
from emu.cli.terminal import note
from emu.runs.folder import RunFolder
from emu.runs.history import History
from emu.runs.places import runs_within

Run = Annotated[str, Argument(metavar="RUN", help="A run folder, or `latest`.")]


class _Address(Size):
    show = staticmethod("{:#x}".format)


ADDRESS = _Address(0, (1 << 64) - 1)


def open_run(name: str) -> History:
    folder = RunFolder.find(name)
    if len(runs_within(name)) > 1:
        note(f"{name} holds several runs; this is the latest, {folder.path}")
    elif name == "latest" and folder.manifest["case"] is not None:
        note(f"latest is {folder.path}, which holds only the case '{folder.manifest['case']}'")
    history = History.of(folder)
    history.on_note = note
    return history


def number(option: str, written: str, kind: Integer, hz: int = 1) -> int:
    return kind.convert(text(written.strip(), Place(option)), Constants(hz=hz))


def number_range(option: str, written: str, kind: Integer) -> tuple[int, int]:
    """Read `A`, or `A..B` with both included. Gives the first, and one past the last."""
    first, dots, last = written.partition("..")
    start = number(option, first, kind)
    end = number(option, last, kind) if dots else start
    if end < start:
        raise InputError(Place(option), f"'{written}' runs backwards; write {last}..{first}")
    return start, end + 1
