# compiled
"""An event as one readable line."""

from collections.abc import Callable
from typing import Any, Final, final

from librt.strings import StringWriter
from mypy_extensions import i32, i64, u64

from emu.base.events import Record
from emu.cli.terminal import columns, printable

_HEADER: Final = {"seq", "cycle", "event", "thread", "line"}
_N_HEADER: Final = 5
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
    **dict.fromkeys(["l1i", "l1d", "l2", "l3"], "\x1b[93m"),
    "page": "\x1b[35m",
    "heap": "\x1b[32m",
    "gc": "\x1b[32m",
    "sched": "\x1b[34m",
    "log": _DIM,
}
_OTHERS: Final = "\x1b[36m"
_SMALL: Final = 1 << 60


@final
class EventLines:
    """Speed: a log has millions of lines, so they are built a character at a time, in pieces."""

    def __init__(self, write: Callable[[str], object], coloured: bool, piece: i64) -> None:
        """Lines are written once they come to more than `piece` characters."""
        self.write = write
        self.piece = piece
        self.dim: Final = _DIM if coloured else ""
        self.reset: Final = _RESET if coloured else ""
        self.out = StringWriter()
        self.source: list[object] = [None] * _N_HEADER  # the latest kind, thread and line
        self.source_text = ""
        self.labels: Final[dict[str, str]] = {}  # by key

    def add(self, event: Record) -> None:
        """Every event starts with the header's keys, in order."""
        out = self.out
        position: i64 = 0
        for key, value in event.items():
            if position < _N_HEADER:
                self._add_to_header(event, position, value)
                position += 1
            elif value is not None:
                out.write(self.labels.get(key) or self._label(key))
                _put(out, value)
        out.append(ord("\n"))
        if len(out) > self.piece:
            self.flush()

    def _label(self, key: str) -> str:
        label = self.labels[key] = f" {self.dim}{printable(key)}={self.reset}"
        return label

    def _add_to_header(self, event: Record, position: i64, value: Any) -> None:
        if position == 0:
            self._colour(self.dim)
            _put_number(self.out, value, 7, False)
            self._colour(self.reset)
        elif position == 1:
            self.out.append(ord(" "))
            _put_number(self.out, value, 12, True)
        elif value is not self.source[position] and value != self.source[position]:
            self.source[position], self.source_text = value, ""
        if position == _N_HEADER - 1:
            self.source_text = self.source_text or self._source_text(event)
            self.out.write(self.source_text)

    def _colour(self, code: str) -> None:
        if len(code) > 0:
            self.out.write(code)

    def flush(self) -> None:
        text, self.out = self.out.getvalue(), StringWriter()
        self.write(text)

    def _source_text(self, event: Record) -> str:
        thread, line, kind = event["thread"] or "", event["line"], event["event"]
        where = printable(thread) + (f":{line}" if line else "")
        colour = _COLOURS.get(kind, _COLOURS.get(kind.partition(".")[0], _OTHERS))
        named = (self.reset and colour) + printable(kind) + self.reset
        return f"  {where}{' ' * (22 - columns(where))} {named}{' ' * (15 - len(kind))}"


def event_line(event: Record) -> str:
    pieces: list[str] = []
    EventLines(pieces.append, False, 0).add(event)
    return pieces[0].rstrip()


def fields(event: Record) -> str:
    """What an event holds beyond its header and its cause."""
    out = StringWriter()
    for key, value in event.items():
        if key not in _HEADER and key != "cause" and value is not None:
            out.write(f" {key}=")
            _put(out, value)
    return out.getvalue()[1:]


def _put(out: StringWriter, value: object) -> None:
    if isinstance(value, str):
        _put_word(out, value)
    elif isinstance(value, bool):
        out.write("true" if value else "false")
    elif isinstance(value, int) and 0 <= value < _SMALL:
        _put_digits(out, value, False)
    elif isinstance(value, dict):
        start = len(out)
        for key, inner in value.items():
            if len(out) > start:
                out.append(ord("+"))
            _put(out, key)
            out.append(ord(":"))
            _put(out, inner)
    elif isinstance(value, list):
        out.append(ord("["))
        for i, item in enumerate(value):
            if i > 0:
                out.append(ord(","))
            _put(out, item)
        out.append(ord("]"))
    else:
        out.write(str(value))


def _put_word(out: StringWriter, text: str) -> None:
    for i in range(i64(len(text))):
        if not 32 < ord(text[i]) < 127:
            out.write(printable(f'"{text}"' if " " in text else text))
            return
    out.write(text or '""')


def _put_number(out: StringWriter, n: u64, width: i64, grouped: bool) -> None:
    """Right-aligned in `width` columns."""
    n_digits: i64 = 1
    rest = n // 10
    while rest > 0:
        n_digits += 1
        rest //= 10
    length = n_digits
    if grouped:
        length += (n_digits - 1) // 3
    for _ in range(length, width):
        out.append(ord(" "))
    _put_digits(out, n, grouped)


def _put_digits(out: StringWriter, n: u64, grouped: bool) -> None:
    if n >= 1000:
        _put_digits(out, n // 1000, grouped)
        if grouped:
            out.append(ord(","))
    if n >= 100:
        out.append(ord("0") + i32(n // 100 % 10))
    if n >= 10:
        out.append(ord("0") + i32(n // 10 % 10))
    out.append(ord("0") + i32(n % 10))
