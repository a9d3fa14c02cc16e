"""What a scheduler plug-in is: the policy that says which ready thread runs, and for how long."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, ClassVar

from emu.base.clock import END_OF_TIME
from emu.base.plugins import Option
from emu.base.rng import Rng
from emu.config.schema import Config
from emu.kernel.sched.ready import ReadyQueue
from emu.kernel.sched.thread import Thread


class SchedulingPolicy:
    """As it stands, this is first come, first served. A subclass overrides what it changes.

    It sees neither the kernel server nor a thread that is exiting, which run before all others.
    """

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}
    needs_bursts: ClassVar[bool] = False  # `burst_left` works, at the price of a rehearsal
    period: int | None = None  # the cycles between calls of `tick`

    def __init__(self, config: Config, rng: Rng) -> None:
        self.timeslice = config.cycles(config.kernel.timeslice)
        self.rng = rng
        self.burst_ends: dict[str, list[int]] = {}  # by thread: its `work_done` at each

    def rank(self, thread: Thread) -> Any:
        """Called as a thread joins the queue. The lowest goes first; equals, in order of joining.

        A preempted thread is ranked again, and keeps its place among its equals.
        """
        return 0

    def slice(self, thread: Thread) -> int | None:
        """The most cycles that the thread just ranked may run in its turn, or None for no limit."""
        return None

    def preempts(self, ready: Thread, running: Thread) -> bool:
        """Whether the first in the queue takes the core now. Asked when a thread has joined it."""
        return False

    def choose(self, ready: Sequence[Thread]) -> Thread:
        """Name the next to run. `ready` is the queue, in order, and is never empty."""
        return ready[0]

    def tick(self) -> None:
        """Called every `period` cycles, and once for an idle spell. All are then ranked again."""

    def burst_left(self, thread: Thread) -> int:
        """The cycles of work before the thread next blocks or ends, as they were in a rehearsal."""
        if not self.needs_bursts:
            raise ValueError("`burst_left` works only in a class that sets `needs_bursts = True`")
        ends, done = self.burst_ends.get(thread.name), thread.work_done()
        if not ends or done > ends[-1]:
            return END_OF_TIME
        return ends[min(bisect_right(ends, done), len(ends) - 1)] - done

    def own_queue(self) -> ReadyQueue | None:
        """For a policy that ranks cannot express: a queue that takes every decision itself."""
        return None
