"""Where run folders go, and how the one that a user means is found."""

import os
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from emu.base.errors import InputError, Place

LOGS = Path("logs")
INCOMPLETE = "INCOMPLETE"
SWEEP_MANIFEST = "sweep.json"


def claim(name: str, out: Path | None, inside: bool = False) -> Path:
    """Make an empty folder that no other run has or will have.

    It is `out` itself if that is new or empty, unless `inside`; otherwise `NAME-N` within it.
    """
    parent = out or LOGS
    try:
        parent.mkdir(parents=True, exist_ok=True)
        if out is not None and not inside and _take_if_empty(out):
            return out
        if _holds_run(parent):
            raise FileExistsError
        return _numbered(parent, re.sub(r"[^\w.+=-]+", "_", name)[:80].lstrip("."))
    except FileExistsError:
        message = "a run or a file is already here, and is never overwritten; choose another --out"
        raise InputError(Place(str(parent)), message) from None


def _take_if_empty(folder: Path) -> bool:
    if os.listdir(folder):
        return False
    (folder / INCOMPLETE).touch(exist_ok=False)
    if os.listdir(folder) == [INCOMPLETE]:
        return True
    (folder / INCOMPLETE).unlink()  # another run came and finished between the two looks
    return False


def _numbered(parent: Path, name: str) -> Path:
    taken = [path.name.removeprefix(name + "-") for path in parent.glob(f"{name}-*")]
    numbers = count(1 + max((int(n) for n in taken if n.isdecimal()), default=0))
    while True:
        path = parent / f"{name}-{next(numbers)}"
        try:
            path.mkdir()
        except FileExistsError:
            continue
        (path / INCOMPLETE).touch()
        return path


def _holds_run(path: Path) -> bool:
    """The mark comes first and goes last, so looking in this order misses no run."""
    return (path / INCOMPLETE).exists() or (path / "run.json").exists()


def located(name: str | Path) -> Path:
    """The folder that a user means by a path, a file in it, a name in `logs`, or `latest`."""
    path = LOGS if name == "latest" else Path(name)
    if not path.exists() and (LOGS / path).is_dir():
        path = LOGS / path
    if not path.is_file():
        return path
    if _holds_run(path.parent) or (path.parent / SWEEP_MANIFEST).exists():
        return path.parent
    advice = "run it with `emu run` or `emu replay` first, and then give that run's folder"
    raise InputError(Place(str(name)), f"this is a file, and not a run folder; {advice}")


def oldest_first(files: Iterable[Path]) -> list[Path]:
    """File times are coarse. Of two that tie, `tour-10` is later than `tour-9`."""
    return sorted(files, key=lambda file: (file.stat().st_mtime_ns, len(str(file)), file))


def runs_within(name: str | Path) -> list[Path]:
    """The runs that `--out` put side by side in a folder, for cases or a comparison."""
    if name == "latest" or Path(name).is_file() or _holds_run(path := located(name)):
        return []
    return [manifest.parent for manifest in oldest_first(path.glob("*/run.json"))]
