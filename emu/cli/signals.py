"""End tidily when asked to by a signal."""

import signal


class _Terminated(KeyboardInterrupt):
    """A signal to end is taken as Ctrl-C is, so that temporary files are removed."""


def _terminate(number: int, frame: object) -> None:
    raise _Terminated(number)


def exit_code(interrupt: KeyboardInterrupt) -> int:
    """As a shell reports a process that the signal ended."""
    return 128 + int(interrupt.args[0] if isinstance(interrupt, _Terminated) else signal.SIGINT)


def end_tidily() -> None:
    """A signal that is ignored, as under nohup, stays so."""
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), _terminate)
