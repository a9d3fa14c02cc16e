"""The names of users' files, and keeping their inputs from being overwritten."""

from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

from emu.base.errors import InputError, Place


def as_utf8(name: str | Path) -> str:
    """A name from the host, with `?` for each byte that is of another encoding."""
    return str(name).encode(errors="replace").decode()


def refuse_input(output: Path, inputs: Iterable[Path]) -> None:
    """Raise InputError if `output` is one of `inputs`, under any name or link."""
    if isfile(output) and any(isfile(each) and output.samefile(each) for each in inputs):
        problem = "this is one of the inputs, and is never overwritten; write to another file"
        raise InputError(Place(str(output)), problem)
