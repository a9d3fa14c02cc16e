"""Writing to the terminal. Users' text is never taken for markup or control codes."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: chr(code).encode("unicode_escape").decode() for code in _CONTROLS}


def printable(text: object) -> str:
    return str(text).translate(_ESCAPES)


def console() -> "Console":
    from rich.console import Console

    width = None if sys.stdout.isatty() else 240
    return Console(markup=False, emoji=False, highlight=False, width=width)


def note(message: str) -> None:
    """Say something that is not part of the command's result."""
    print(printable(message), file=sys.stderr)


def print_json(document: object) -> None:
    from emu.runs.folder import to_json

    sys.stdout.buffer.write(to_json(document))
    sys.stdout.buffer.flush()
