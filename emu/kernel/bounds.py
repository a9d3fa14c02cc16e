"""Bounds on what an endless loop could use up long before its steps ran out.

They count things in the guest, and not the host's bytes, so a run ends at the same place anywhere.
"""

from collections.abc import Callable, Sized
from typing import NamedTuple

from emu.base.clock import END_OF_TIME
from emu.config.hardware import DEFAULT_STEPS


class Bound(NamedTuple):
    what: str
    most: int  # under the default `limits.steps`


FINDINGS = Bound("findings", 100_000)
FAILURES = Bound("threads that panicked or could not start", 100_000)
HEAPS = Bound("heaps made by a process", 100_000)
HANDLERS = Bound("`atexit` handlers in a process", 100_000)
LOGONS = Bound("logons waiting for one thread or process", 100_000)
MESSAGES = Bound("unanswered messages to a server", 100_000)
PAUSES = Bound("collector pauses", 2_000_000)
ACCESSES = Bound("accesses by `touch` and `replay`", 10**10)
OPERATIONS = Bound("heap operations by `churn` and `replay`", 10**9)


class Bounds:
    """Each grows in proportion as `limits.steps` is raised, and goes when that is `none`."""

    def __init__(self, steps: int | None, stop: Callable[[str], None]) -> None:
        self.steps = steps
        self.stop = stop
        self.watched: dict[Bound, Sized] = {}  # checked now and then, and not as they grow

    def review(self) -> None:
        for bound, pile in self.watched.items():
            self.check(bound, len(pile))

    def most(self, bound: Bound) -> int:
        if self.steps is None:
            return END_OF_TIME
        return min(bound.most * max(self.steps, DEFAULT_STEPS) // DEFAULT_STEPS, END_OF_TIME)

    def check(self, bound: Bound, n: int) -> bool:
        """False if `n` is past the bound, which stops the run."""
        if n <= bound.most or n <= self.most(bound):
            return True
        self.stop(f"the limit of {self.most(bound):,} {bound.what} (it grows with limits.steps)")
        return False
