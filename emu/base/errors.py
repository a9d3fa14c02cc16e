"""Three kinds of failure, kept apart: bad input, a guest's fault, and a bug in emu.

SimPy and pickle rebuild an exception from its `args`, so those always match the constructor.
"""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from itertools import zip_longest
from typing import NamedTuple

from emu.base.codes import code_name


class Place(NamedTuple):
    """A position in a file, counted from 1. A command-line option has a name and no line."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


class InputError(Exception):
    """The user's input cannot be used. The message says why, and what to write instead."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__(place, message)
        self.place = place
        self.message = message

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class GuestError(Exception):
    """A guest operation failed with a Symbian error code, which the guest may handle."""

    def __init__(self, code: int, cause: str) -> None:
        super().__init__(code, cause)
        self.code = code
        self.cause = cause

    def __str__(self) -> str:
        return f"{code_name(self.code)}: {self.cause}"


class Panic(Exception):
    """The running guest thread did something that it cannot survive."""

    def __init__(self, category: str, reason: int, cause: str) -> None:
        super().__init__(category, reason, cause)
        self.category = category
        self.reason = reason
        self.cause = cause


class InvariantError(Exception):
    """emu's own state is inconsistent: a bug."""


def cpu_fault(cause: str) -> Panic:
    """The panic for a CPU exception that the thread does not handle."""
    return Panic("KERN-EXEC", 3, cause)


def script_fault(cause: str) -> Panic:
    """The panic for a scenario mistake that shows only as it runs, and has no Symbian number."""
    return Panic("SCENARIO", 1, cause)


def unknown(what: str, name: str, choices: Iterable[str], advice: str = "") -> str:
    """Say that `name` is not among `choices`. Offers a close one, or `advice`, or them all."""
    by_folded = {choice.casefold(): choice for choice in choices}
    folded = "".join(filter(str.isprintable, name[:200])).casefold()
    name = name[:200] if name.isprintable() else repr(name[:200])[1:-1]  # show what is invisible
    for choice in get_close_matches(folded, by_folded, n=5):
        if _is_slip(folded, choice):
            return f"unknown {what} '{name}'; did you mean '{by_folded[choice]}'?"
    if what in ("metric", "event"):  # too many to read in one line
        advice = advice or f"`emu list {what}s` shows them all"
    if advice or not by_folded:
        return f"unknown {what} '{name}'; {advice or 'none is defined'}"
    return f"unknown {what} '{name}'; choose from {', '.join(sorted(by_folded.values()))}"


def _is_slip(written: str, meant: str) -> bool:
    """Whether it is a slip of the fingers or of memory, and not another word that looks alike."""
    if sorted(written) == sorted(meant) or written in re.split(r"[./_]", meant):
        return True
    likeness = SequenceMatcher(None, written, meant).ratio()
    if written[0] != meant[0]:  # `lifo` is not `fifo`
        return likeness > 0.8
    n_different = sum(a != b for a, b in zip_longest(written, meant))
    is_shortened = meant.startswith(written) or written.startswith(meant)
    return likeness > 0.7 or n_different == 1 or is_shortened


class Enough(Exception):
    """A sink that is looking through a finished run raises this when it needs no more."""
