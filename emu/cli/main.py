"""The entry point: set up the process, and then hand over to the commands."""

import codecs
import gc
import os
import signal
import sys
from contextlib import suppress

from emu.base.host import ALLOCATIONS_BETWEEN_COLLECTIONS
from emu.cli.signals import end_tidily, exit_code

_PLAINER = dict(zip("━▸→←○◐●█▓▒░·", "=>><o%@#=:..", strict=True)) | {"±": "+-"}


def main(arguments: list[str] | None = None) -> None:
    """Given `arguments`, it is a guest in another program's process, and leaves that as it is."""
    own_process = arguments is None
    if own_process:
        _set_up_process()
    try:
        from emu.cli.app import invoke

        invoke(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt as interrupt:  # while modules were loading
        sys.exit(exit_code(interrupt))
    finally:
        if own_process:
            with suppress(OSError):  # already reported, and Python would do so again at exit
                sys.stdout.close()
            gc.freeze()  # spares the collection at exit


def _set_up_process() -> None:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    end_tidily()
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly in a closed pipe
    if sys.stdout is None:  # it was closed, as by `>&-`
        sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    codecs.register_error("emu", _plainer)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="emu")


def _plainer(error: UnicodeError) -> tuple[str, int]:
    """For what a console's encoding lacks. A bar is still a bar there."""
    assert isinstance(error, UnicodeEncodeError)
    return _PLAINER.get(error.object[error.start], "?"), error.start + 1
