"""`emu record`."""

import shlex
import signal
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from emu.cli import options as o
from emu.cli.terminal import note
from emu.recorder.session import Recorded, record

_QUIET_SECONDS = 1.0


@click.command
@click.argument(
    "program",
    nargs=-1,
    required=True,
    metavar="-- PROGRAM ARGS...",
    help="What to run, after `--`.",
)
@o.out("The file to write. By default, PROGRAM.rec.", "FILE")
def command(program: Sequence[str], out: Path | None) -> None:
    """Record a real Linux program, for `emu replay`.

    The program runs under valgrind, and keeps its standard input and output. If it fails, the
    recording is kept, and emu exits with 1.

    Example: `emu record -o app.rec -- ./app input`
    """
    status = _Status()
    try:
        target = out or Path(f"{Path(program[0]).name}.rec")
        done = record(list(program), target, progress=status.show if sys.stderr.isatty() else None)
    finally:
        status.erase()
    for line in done.messages.splitlines():
        note(f"valgrind: {line}")
    replay = f"emu replay {shlex.quote(str(done.path))}"
    note(f"{_ending(done)}Recorded {done.size_bytes / 1e6:,.1f} MB. Replay it with: {replay}")
    sys.exit(int(done.returncode != 0))


class _Status:
    """One line, with the cursor put back before it, so that the program's output overwrites it."""

    def __init__(self) -> None:
        self.started = self.shown_at = time.monotonic()

    def show(self, n_bytes: int) -> None:
        now = time.monotonic()
        if now - self.shown_at >= _QUIET_SECONDS:
            self.shown_at = now
            line = f"emu record: {n_bytes / 1e6:,.0f} MB in {now - self.started:.0f} s"
            print(f"\x1b7{line}\x1b[K\x1b8", end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        if self.shown_at > self.started:
            print("\x1b[K", end="", file=sys.stderr, flush=True)


def _ending(done: Recorded) -> str:
    if done.returncode < 0:
        return f"The program was ended by a signal: {signal.strsignal(-done.returncode)}. "
    return f"The program exited with code {done.returncode}. " if done.returncode else ""
