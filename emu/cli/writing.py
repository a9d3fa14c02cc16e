"""What the commands that write a file share."""

from pathlib import Path

from emu.base.units import format_size
from emu.cli.terminal import print_json, printable


def announce(path: Path, as_json: bool) -> None:
    """Say where the file is, unless it went down a pipe."""
    if not path.is_file():
        return
    size = path.stat().st_size
    if as_json:
        print_json({"file": str(path), "bytes": size})
    else:
        print(f"Wrote {printable(path)} ({format_size(size)})")
