"""`emu.record`: run a program under the recorder, and write what it sends to a file."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from emu.base.errors import InputError, Place
from emu.recorder.build import recorder_command
from emu.traces.recordings.container import Writer, is_recording

_OPTIONS = (
    "--quiet",
    "--command-line-only=yes",  # a user's .valgrindrc is for other tools
    "--trace-children=yes",
    "--fair-sched=try",
    "--show-below-main=yes",
    "--read-inline-info=yes",
    "--fullpath-after=",
    "--vgdb=no",
)
_SOCKET_BYTES = 4 << 20
_LAST_WORDS = 2000  # how much of valgrind's log is passed on, in characters

Stream = int | IO[Any] | None


@dataclass(frozen=True)
class Recorded:
    """A finished recording. It stands for its path, so `emu.replay` takes it as it is."""

    path: Path
    returncode: int  # the program's exit code, or minus the signal that ended it
    size_bytes: int
    messages: str  # anything that valgrind had to say

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__


def record(
    command: Sequence[str | Path],
    out: str | Path,
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | Path | None = None,
    stdin: Stream = None,
    stdout: Stream = None,
    stderr: Stream = None,
    progress: Callable[[int], object] | None = None,
) -> Recorded:
    """Run a program to its end, and record it and its children in the file `out`.

    `env`, `cwd` and the streams are as for `subprocess.run`, but for pipes. `progress` is called
    now and then with the size of the file. A program that fails still leaves a recording.
    """
    if isinstance(command, str | Path) or not command:
        raise InputError(Place("emu record"), "give the program and its arguments as a list")
    words, path = [os.fspath(word) for word in command], Path(out)
    _check_program(words[0], env, cwd)
    _check_target(path)
    valgrind = recorder_command()
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
    with ours, theirs, TemporaryDirectory(prefix=".emu-", dir=path.parent) as folder:
        scratch = Path(folder).resolve()
        logs = str(scratch).replace("%", "%%")
        options = [*_OPTIONS, f"--log-file={logs}/%p.log", f"--socket={theirs.fileno()}"]
        with (scratch / "recording").open("wb") as file:
            program = subprocess.Popen(
                [*valgrind, *options, "--", *words],
                pass_fds=[theirs.fileno()],
                env=env,
                cwd=cwd,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
            )
            theirs.close()
            writer = Writer(file, words)
            with _supervising(program, ours):
                _receive(ours, writer, progress)
            writer.finish(program.returncode)
        messages = _messages(scratch)
        if writer.n_chunks == 0:
            problem = f"valgrind could not run it (exit code {program.returncode}) {messages}"
            raise InputError(Place(words[0]), problem.strip())
        (scratch / "recording").replace(path)
    return Recorded(path, program.returncode, path.stat().st_size, messages)


def _receive(ours: socket.socket, writer: Writer, progress: Callable[[int], object] | None) -> None:
    """Until every process of the program has ended."""
    while writer.take(ours.recv_into):
        if progress and writer.n_chunks % 64 == 0:
            progress(writer.file.tell())


@contextmanager
def _supervising(program: subprocess.Popen[bytes], ours: socket.socket) -> Iterator[None]:
    """Pass on signals that would end us, and record on until the program has dealt with them.

    A terminal sends Ctrl-C to the program itself, so there it is not sent twice. Once the program
    has ended, a signal stops the wait for any children that it left running.
    """

    def pass_on(number: int, frame: object) -> None:
        if program.poll() is not None:
            ours.shutdown(socket.SHUT_RD)
        elif number != signal.SIGINT or not _is_in_foreground():
            program.send_signal(number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if is_main else ()
    before = {number: signal.signal(number, pass_on) for number in numbers}
    try:
        yield
    except BaseException:
        program.kill()
        raise
    finally:
        program.wait()
        for number, handler in before.items():
            signal.signal(number, handler)


def _is_in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb") as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False


def _check_program(name: str, env: Mapping[str, str] | None, cwd: str | Path | None) -> None:
    if "/" in name:
        found = shutil.which(Path(cwd or "", name).absolute())
    else:
        found = shutil.which(name, path=(os.environ if env is None else env).get("PATH"))
    if found is None:
        is_here = "/" not in name and Path(cwd or "", name).is_file()
        advice = f"write ./{name}" if is_here else "check its path, and that it is executable"
        raise InputError(Place(name), f"there is no such program; {advice}")


def _check_target(path: Path) -> None:
    """Only a recording is replaced, so that a slip cannot lose the program or its input."""
    if not path.parent.is_dir():
        raise InputError(Place(str(path)), f"there is no folder {path.parent}")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or is_recording(path))):
        raise InputError(Place(str(path)), "this exists and is not a recording; give another name")


def _messages(scratch: Path) -> str:
    logs = sorted(scratch.glob("*.log"))
    return "".join(log.read_text(errors="replace") for log in logs).strip()[-_LAST_WORDS:]
