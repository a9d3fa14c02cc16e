"""Writing to the terminal. Users' text is never taken for markup or control codes."""

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

_DEEPEST_COLUMN = 24
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}


def printable(text: object) -> str:
    """With control characters escaped, so that it is one line and cannot steer a terminal."""
    plain = str(text)
    return plain if plain.isprintable() else plain.translate(_ESCAPES)


def columns(text: str) -> int:
    """How wide it is on a terminal, where a Chinese character takes two columns."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def wants_colour() -> bool:
    """On a terminal; NO_COLOR and FORCE_COLOR overrule that, as they do for rich."""
    on_terminal = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return not os.environ.get("NO_COLOR") and (on_terminal or bool(os.environ.get("FORCE_COLOR")))


def console() -> "Console":
    """Output that is not a terminal is taken to be wide."""
    from rich.console import Console

    width = None if sys.stdout.isatty() else 240
    return Console(markup=False, emoji=False, highlight=False, width=width)


def styled(*pieces: str | tuple[str, str]) -> "Text":
    """Pieces of text, each alone or with its style, made printable."""
    from rich.text import Text

    pairs = [(each, "") if isinstance(each, str) else each for each in pieces]
    return Text.assemble(*((printable(text), style) for text, style in pairs))


def show_lines(lines: Iterable["Text"]) -> None:
    """On a terminal, a line that is too long goes on below, indented, and no word is broken."""
    from rich.text import Text

    terminal = console()
    if terminal.is_terminal:
        lines = [part for line in lines for part in _wrapped(line, terminal.width)]
    terminal.print(Text("\n").join(lines), soft_wrap=True)


def _wrapped(line: "Text", width: int) -> Iterator["Text"]:
    """It goes on just inside the last of its columns that starts near the left."""
    gaps = [gap.end() for gap in re.finditer("  +", line.plain[:_DEEPEST_COLUMN])]
    margin = 2 + max(gaps, default=0)
    while line.cell_len > width:
        spaces = [*re.finditer(r"(?<=\S) +(?=\S)", line.plain)]
        fitting = [each for each in spaces if columns(line.plain[: each.start()]) <= width]
        if not fitting:
            break
        yield line[: fitting[-1].start()]
        line = line[fitting[-1].end() :]
        room = width - columns(line.plain.split(" ")[0])
        line.pad_left(max(min(margin, room), 0))
    yield line


def note(message: str) -> None:
    """Say something that is not part of the command's result."""
    print(printable(message), file=sys.stderr)


def print_json(document: object) -> None:
    from emu.runs.storing import to_json

    sys.stdout.buffer.write(to_json(document))
    sys.stdout.buffer.flush()
