"""Run a student's work in a process of its own, so that a hang or a crash harms nobody else's.

This is no sandbox: the process has its user's rights.
"""

import multiprocessing
import os
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from types import FrameType
from typing import Any, TypeVar, cast

from emu.base.errors import InputError, Place

T = TypeVar("T")

MAX_BYTES = 2 << 30
_SECONDS_TO_STOP = 1


def isolated(work: Callable[[], T], submission: Path, seconds: float) -> T:
    """What `work` gives. Any way in which it fails to is an InputError about the submission."""
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    answers, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(work, submission, seconds, sender))
    process.start()
    sender.close()
    answer: T | InputError
    try:
        if answers.poll(seconds):
            answer = InputError(Place(str(submission)), "this crashed Python, or made it exit")
        else:
            answer = _overdue(submission, None, seconds)
            process.terminate()  # which has it say where it is
        with suppress(EOFError, OSError):
            if answers.poll(_SECONDS_TO_STOP):
                answer = cast("T | InputError", answers.recv())
    finally:
        process.kill()
        process.join()
        answers.close()
    if isinstance(answer, InputError):
        raise answer
    return answer


def _work(work: Callable[[], object], submission: Path, seconds: float, sender: Connection) -> None:
    def stop(_: int, frame: FrameType | None) -> None:
        sender.send(_overdue(submission, frame, seconds))
        os._exit(1)

    signal.signal(signal.SIGTERM, stop)
    _confine()
    try:
        answer = work()
    except InputError as error:
        answer = error
    except BaseException as error:
        answer = InputError(Place(str(submission)), f"the run failed with {error!r}")
    sender.send(answer)


def _confine() -> None:
    """Keep an endless loop from filling the disk with what it prints, or the host's memory."""
    sys.stdout = sys.stderr = nowhere = open(os.devnull, "w")  # noqa: SIM115
    for descriptor in (1, 2):
        os.dup2(nowhere.fileno(), descriptor)
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))


def _overdue(submission: Path, frame: FrameType | None, seconds: float) -> InputError:
    """The place is the innermost line of the submission that was being run, if any was."""
    stack = traceback.walk_stack(frame) if frame else ()
    file = submission.absolute()
    line = next((n for each, n in stack if Path(each.f_code.co_filename).absolute() == file), 0)
    problem = f"still running after {seconds:g} s; look for a loop that never ends"
    return InputError(Place(str(submission), line, 1), problem)
