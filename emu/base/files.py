"""Keep a command from writing over what it, or the run that it reads, was made from."""

from collections.abc import Iterable
from os.path import isfile
from pathlib import Path

from emu.base.errors import InputError, Place


def refuse_input(output: Path, inputs: Iterable[Path]) -> None:
    """Raise InputError if `output` is one of `inputs`, under any name or link."""
    if isfile(output) and any(isfile(each) and output.samefile(each) for each in inputs):
        problem = "this is one of the inputs, and is never overwritten; write to another file"
        raise InputError(Place(str(output)), problem)
