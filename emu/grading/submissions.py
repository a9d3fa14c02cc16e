"""Find each student's file, and put it into the request for a lab."""

import re
from dataclasses import replace
from os.path import isfile
from pathlib import Path

from emu.base import yaml_reader
from emu.base.errors import InputError, Place
from emu.runs.request import Request, Workload

_OPTION = Place("--emu-submissions")


def submissions(pattern: str) -> dict[str, Path]:
    """By student, who is named by the part with the wildcard. A file may be missing."""
    parts = Path(pattern).parts
    wild = [i for i, part in enumerate(parts) if re.search(r"[*?]", part)]
    if len(wild) != 1:
        example = "'handed_in/*/my_policy.py' or 'handed_in/*.yaml'"
        raise InputError(_OPTION, f"write a quoted path with one `*`, such as {example}")
    folder, glob, rest = Path(*parts[: wild[0]]), parts[wild[0]], parts[wild[0] + 1 :]
    found: dict[str, Path] = {}
    for path in sorted(folder.glob(glob)):
        if path.is_dir() == bool(rest) and not path.name.startswith((".", "__")):
            student = path.name if rest else path.stem
            if student in found:
                raise InputError(_OPTION, f"{student} has two files; remove {path} or the other")
            found[student] = path.joinpath(*rest)
    if not found:
        raise InputError(_OPTION, f"nothing matches {pattern}")
    return found


def with_submission(request: Request, path: Path) -> Request:
    """A Python file is a plug-in, and any other a scenario that fills in the lab's blanks."""
    if not path.is_file():
        raise InputError(Place(str(path)), "this was not handed in, or has another name")
    if path.suffix == ".py":
        return replace(request, plugins=(*request.plugins, path))
    submission = Workload(path.stem, str(path), yaml_reader.read_file(path), path.parent)
    return replace(request, workload=replace(request.workload, submission=submission))


def as_feedback(error: InputError, lab: Request, submission: Path) -> InputError:
    """The error, without its message if that could quote a file that is not the student's to see.

    A submission can name any file as a trace or a config, or be a link to one.
    """
    own = [] if submission.is_symlink() else [submission]
    open_to_them = [Path(lab.workload.label), *lab.plugins, *own]
    file = Path(error.place.file)
    if not isfile(file) or any(isfile(each) and file.samefile(each) for each in open_to_them):
        return error
    return InputError(error.place, "emu cannot use this file; run the work itself to see why")
