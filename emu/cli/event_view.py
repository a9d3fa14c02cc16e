# compiled
"""An event as one readable line."""

from typing import Final, final

from emu.base.events import Record
from emu.cli.terminal import printable

_HEADER: Final = {"seq", "cycle", "event", "thread", "line"}
_RESET: Final = "\x1b[0m"
_DIM: Final = "\x1b[2m"
_RED: Final = "\x1b[1;31m"
# By kind, or else by its family.
_COLOURS: Final = {
    "access": "",
    "print": "\x1b[1m",
    "finding": _RED,
    "heap.fail": _RED,
    "tlb": "\x1b[33m",
    "itlb": "\x1b[33m",
    "l2_tlb": "\x1b[33m",
    "page": "\x1b[35m",
    "heap": "\x1b[32m",
    "gc": "\x1b[32m",
    "sched": "\x1b[34m",
    "log": _DIM,
}
_OTHERS: Final = "\x1b[36m"


@final
class EventLines:
    """Speed: a log has millions of lines, so these are plain strings, not rich's."""

    def __init__(self, coloured: bool) -> None:
        self.dim = _DIM if coloured else ""
        self.reset = _RESET if coloured else ""
        self.kinds: dict[str, str] = {}
        self.labels: dict[str, str] = {}

    def line(self, event: Record) -> str:
        where: str = event["thread"] or ""
        if event["line"]:
            where += ":" + str(event["line"])
        pieces = [
            self.dim,
            str(event["seq"]).rjust(7),
            self.reset,
            " ",
            format(event["cycle"], ",").rjust(12),
            "  ",
            printable(where).ljust(22),
            " ",
            self._kind(event["event"]),
        ]
        for key, value in event.items():
            if key not in _HEADER and value is not None:
                pieces.append(self._label(key))
                pieces.append(field(value))
        pieces.append("\n")
        return "".join(pieces)

    def _kind(self, kind: str) -> str:
        if kind not in self.kinds:
            colour = _COLOURS.get(kind, _COLOURS.get(kind.partition(".")[0], _OTHERS))
            self.kinds[kind] = (self.reset and colour) + printable(kind).ljust(15) + self.reset
        return self.kinds[kind]

    def _label(self, key: str) -> str:
        if key not in self.labels:
            self.labels[key] = f" {self.dim}{printable(key)}={self.reset}"
        return self.labels[key]


def fields(event: Record) -> str:
    """What an event holds beyond its header and its cause."""
    shown = [key for key in event if key not in _HEADER and key != "cause"]
    return " ".join(f"{key}={field(event[key])}" for key in shown if event[key] is not None)


def field(value: object) -> str:
    if isinstance(value, str):
        return printable(f'"{value}"' if " " in value or not value else value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict):
        return "+".join([field(key) + ":" + field(inner) for key, inner in value.items()])
    if isinstance(value, list):
        return "[" + ",".join([field(item) for item in value]) + "]"
    return str(value)
