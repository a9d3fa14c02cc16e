"""Symbian's system-wide error codes."""

from typing import Final

NOT_FOUND: Final = -1
GENERAL: Final = -2
CANCEL: Final = -3
NO_MEMORY: Final = -4
NOT_SUPPORTED: Final = -5
ARGUMENT: Final = -6
BAD_HANDLE: Final = -8
OVERFLOW: Final = -9
UNDERFLOW: Final = -10
ALREADY_EXISTS: Final = -11
DIED: Final = -13
IN_USE: Final = -14
SERVER_TERMINATED: Final = -15
SERVER_BUSY: Final = -16
NOT_READY: Final = -18
CORRUPT: Final = -20
ACCESS_DENIED: Final = -21
BAD_NAME: Final = -28
TIMED_OUT: Final = -33
BAD_DESCRIPTOR: Final = -38
ABORT: Final = -39
TOO_BIG: Final = -40
SESSION_CLOSED: Final = -45
PERMISSION_DENIED: Final = -46

CODES: Final[dict[str, int]] = {"KErrNone": 0} | {
    "KErr" + name.title().replace("_", ""): code
    for name, code in dict(globals()).items()
    if name.isupper()
}
_NAMES: Final = {code: name for name, code in CODES.items()}


def code_name(code: int) -> str:
    """`KErrNoMemory (-4)` for a known code, and the bare number for any other."""
    return f"{_NAMES[code]} ({code})" if code in _NAMES else str(code)
