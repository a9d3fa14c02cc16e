"""Symbian's priority names, and the table that turns them into levels from 0 to 63."""

from emu.base.constants import Constants
from emu.base.document import Text
from emu.base.errors import InputError, unknown
from emu.base.scalars import Integer, Scalar

SERVER = 63
DYING = 16
SETTABLE = ("low", "background", "foreground", "high")  # for a process that is running

_RELATIVE = ("much_less", "less", "normal", "more", "much_more", "real_time")
_SYSTEM_SERVER = (15, 16, 21, 24, 25, 28)
_BY_PROCESS = {
    "low": (1, 2, 3, 4, 5, 22),
    "background": (5, 6, 7, 8, 9, 22),
    "foreground": (10, 11, 12, 13, 14, 22),
    "high": (17, 18, 19, 20, 22, 23),
    "window_server": _SYSTEM_SERVER,
    "file_server": _SYSTEM_SERVER,
    "supervisor": _SYSTEM_SERVER,
    "real_time_server": (26, 27, 28, 29, 30, 31),
}
_ABSOLUTE = {
    "absolute_very_low": 1,
    "absolute_low_normal": 3,
    "absolute_low": 5,
    "absolute_background_normal": 7,
    "absolute_background": 10,
    "absolute_foreground_normal": 12,
    "absolute_foreground": 15,
    "absolute_high_normal": 19,
    "absolute_high": 23,
    **{f"absolute_real_time{n}": 23 + n for n in range(1, 9)},
}


def level(process: str, thread: str | int) -> int:
    """A thread's priority is a level, or a name relative to its process's."""
    return thread if isinstance(thread, int) else _BY_PROCESS[process][_RELATIVE.index(thread)]


def _squashed(name: str) -> str:
    """`EPriorityMuchMore`, `MuchMore` and `much_more` are one name."""
    return "".join(filter(str.isalnum, name.lower())).removeprefix("epriority")


class ProcessPriority(Scalar[str]):
    def is_keyword(self, text: str) -> bool:
        return True

    def convert(self, text: Text, constants: Constants) -> str:
        for name in _BY_PROCESS:
            if _squashed(name) == _squashed(text):
                return name
        raise InputError(text.place, unknown("process priority", text, _BY_PROCESS))


class ThreadPriority(Scalar[str | int]):
    def convert(self, text: Text, constants: Constants) -> str | int:
        written = _squashed(text)
        for name in _RELATIVE:
            if _squashed(name) == written:
                return name
        for name, absolute in _ABSOLUTE.items():
            if _squashed(name) in (written, "absolute" + written):
                return absolute
        if text.isidentifier() and text not in constants.params:
            raise InputError(text.place, unknown("priority", text, [*_RELATIVE, *_ABSOLUTE]))
        return Integer(1, SERVER - 1).convert(text, constants)
