"""What `report` and `export` read, and how they write."""

import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from emu.analysis.sweeps.folder import SweepFolder
from emu.analysis.sweeps.goal import GOAL_FILE
from emu.base.errors import InputError, Place
from emu.base.files import refuse_input
from emu.runs.folder import FILES, RunFolder
from emu.runs.places import SWEEP_MANIFEST, located, oldest_first

_STORED = (*FILES, SWEEP_MANIFEST, "cells.jsonl", "inputs.json", GOAL_FILE)


def find(name: str, plugins: Iterable[Path] = ()) -> RunFolder | SweepFolder:
    """A run or sweep, by path or by its name in `logs`; or the latest in a folder of them."""
    path = located(name)
    if (path / SWEEP_MANIFEST).is_file():
        return SweepFolder(path)
    if not (path / "run.json").is_file():
        written = oldest_first([*path.glob("*/run.json"), *path.glob("*/cells.jsonl")])
        if written and written[-1].name != "run.json":
            return SweepFolder(written[-1].parent)
    return RunFolder.find(name, plugins)


def is_stdout(path: Path) -> bool:
    return str(path) in ("-", "/dev/stdout")


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole.

    A `path` that is one of `inputs`, or part of any stored result, is refused.
    """
    if path.is_dir():
        raise InputError(Place(str(path)), "this is a folder; give --out the name of a file")
    if is_stdout(path) or (path.exists() and not path.is_file()):
        # A closed pipe ends the process at once, so no file may have a name by then.
        with ExitStack() as files:
            whole = files.enter_context(TemporaryFile(prefix="emu-"))
            with TemporaryDirectory(prefix="emu-") as scratch:
                yield Path(scratch, "whole")
                with Path(scratch, "whole").open("rb") as named:
                    shutil.copyfileobj(named, whole)
            whole.seek(0)
            sink = sys.stdout.buffer if is_stdout(path) else files.enter_context(path.open("wb"))
            shutil.copyfileobj(whole, sink)
        return
    path = path.resolve() if path.is_symlink() else path
    stored = any((path.parent / name).exists() for name in ("run.json", SWEEP_MANIFEST))
    if stored and path.name in _STORED:
        raise InputError(Place(str(path)), "this is part of a stored result; choose another --out")
    refuse_input(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        beside = TemporaryDirectory(prefix=".emu-", dir=path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    with beside as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)
