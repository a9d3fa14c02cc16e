# compiled
"""Queues of threads: highest priority first, and first come first served within a level."""

from collections import deque
from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.rng import Rng
from emu.kernel.sched.thread import Thread, Wait

N_LEVELS: Final = 64
NOBODY: Final = -1


@final
class ThreadQueue:
    def __init__(self) -> None:
        self.levels: list[deque[Thread] | None] = [None] * N_LEVELS
        self.occupied = 0  # a bit for each level that has a thread
        self.top: i64 = NOBODY

    def add(self, thread: Thread, at_head: bool = False) -> None:
        priority = thread.priority
        level = self.levels[priority]
        if level is None:
            level = self.levels[priority] = deque()
        if at_head:
            level.appendleft(thread)
        else:
            level.append(thread)
        self.occupied |= 1 << int(priority)
        if priority > self.top:
            self.top = priority

    def first(self) -> Thread | None:
        return self.head(self.top) if self.top != NOBODY else None

    def head(self, priority: i64) -> Thread | None:
        level = self.levels[priority]
        return level[0] if level else None

    def first_awake(self) -> Thread | None:
        """The first that is not suspended."""
        first = self.first()
        if first is None or first.suspensions == 0:
            return first
        return next((thread for thread in self.threads() if thread.suspensions == 0), None)

    def any_of_the_best(self, rng: Rng, but: Thread) -> Thread:
        """One of the top level at random. `but` is at its tail if it is there, and not alone."""
        level = self.levels[self.top]
        assert level is not None
        return level[rng.below(len(level) - (1 if level[-1] is but else 0))]

    def remove(self, thread: Thread, priority: i64) -> None:
        level = self.levels[priority]
        assert level is not None
        level.remove(thread)
        if not level:
            self.occupied ^= 1 << int(priority)
            self.top = self.occupied.bit_length() - 1

    def threads(self) -> list[Thread]:
        return [thread for level in reversed(self.levels) if level for thread in level]


@mypyc_attr(allow_interpreted_subclasses=True)
class WaitQueue(Wait):
    """Threads join with `Scheduler.wait_in`, and leave when they are woken."""

    def __init__(self, description: str) -> None:
        super().__init__(description)
        self.waiters = ThreadQueue()

    def withdraw(self, thread: Thread) -> None:
        self.waiters.remove(thread, thread.priority)

    def reorder(self, thread: Thread, old_priority: i64) -> None:
        self.waiters.remove(thread, old_priority)
        self.waiters.add(thread)
