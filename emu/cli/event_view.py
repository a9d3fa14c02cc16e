# compiled
"""An event as one readable line."""

from typing import Final, final

from emu.base.events import Record
from emu.cli.terminal import columns, printable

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
_SPACES: Final = [" " * n for n in range(23)]
_GROUPS: Final = [f",{n:03}" for n in range(1000)]


@final
class EventLines:
    """Speed: a log has millions of lines, so these are plain strings, and pieces are reused."""

    def __init__(self, coloured: bool) -> None:
        self.dim = _DIM if coloured else ""
        self.reset = _RESET if coloured else ""
        self.labels: dict[str, str] = dict.fromkeys(_HEADER, "")
        self.source: tuple[str, int, str] = ("", 0, "")  # the latest thread, line and kind
        self.source_text = ""

    def line(self, event: Record) -> str:
        thread: str = event["thread"] or ""
        line: int = event["line"] or 0
        kind: str = event["event"]
        if line != self.source[1] or thread != self.source[0] or kind != self.source[2]:
            self.source = (thread, line, kind)
            self.source_text = self._source_text(thread, line, kind)
        seq, cycle = str(event["seq"]), _grouped(event["cycle"])
        pieces = [self.dim, _pad(seq, 7), seq, self.reset, " ", _pad(cycle, 12), cycle]
        pieces.append(self.source_text)
        for key, value in event.items():
            label = self.labels.get(key)
            if label is None:
                label = self.labels[key] = f" {self.dim}{printable(key)}={self.reset}"
            if label and value is not None:
                pieces.append(label)
                pieces.append(field(value))
        pieces.append("\n")
        return "".join(pieces)

    def _source_text(self, thread: str, line: int, kind: str) -> str:
        where = _word(thread, False) + (f":{line}" if line else "")
        colour = _COLOURS.get(kind, _COLOURS.get(kind.partition(".")[0], _OTHERS))
        named = (self.reset and colour) + _word(kind, False) + self.reset
        return f"  {where}{_SPACES[max(0, 22 - columns(where))]} {named}{_pad(kind, 15)}"


def _pad(text: str, width: int) -> str:
    return _SPACES[width - len(text)] if len(text) < width else ""


def _grouped(n: int) -> str:
    """Speed: `format(n, ",")` reads its format anew at each call."""
    text = ""
    while n >= 1000:
        text = _GROUPS[n % 1000] + text
        n //= 1000
    return str(n) + text


def _word(text: str, quote: bool) -> str:
    for i in range(len(text)):
        if not 32 < ord(text[i]) < 127:
            return printable(f'"{text}"' if quote and " " in text else text)
    return text if text or not quote else '""'


def fields(event: Record) -> str:
    """What an event holds beyond its header and its cause."""
    shown = [key for key in event if key not in _HEADER and key != "cause"]
    return " ".join(f"{key}={field(event[key])}" for key in shown if event[key] is not None)


def field(value: object) -> str:
    if isinstance(value, str):
        return _word(value, True)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict):
        return "+".join([field(key) + ":" + field(inner) for key, inner in value.items()])
    if isinstance(value, list):
        return "[" + ",".join([field(item) for item in value]) + "]"
    return str(value)
