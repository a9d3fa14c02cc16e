"""Stride scheduling (Waldspurger and Weihl, 1995)."""

from collections.abc import Sequence
from fractions import Fraction

from emu.base.rng import Rng
from emu.config.schema import Config
from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class StrideScheduling(SchedulingPolicy):
    """A thread's pass grows by the cycles that it runs, divided by its tickets."""

    summary = "Each slice goes to the thread that has run least for its `tickets`."

    def __init__(self, config: Config, rng: Rng) -> None:
        super().__init__(config, rng)
        self.passes: dict[Thread, Fraction] = {}
        self.counted: dict[Thread, int] = {}  # the CPU time that is in its pass
        self.floor = Fraction(0)  # the pass of the last chosen, so that sleeping earns no credit

    def rank(self, thread: Thread) -> Fraction:
        ran = thread.cpu_time - self.counted.get(thread, 0)
        grown = self.passes.get(thread, Fraction(0)) + Fraction(ran, thread.tickets)
        self.passes[thread], self.counted[thread] = max(grown, self.floor), thread.cpu_time
        return self.passes[thread]

    def slice(self, thread: Thread) -> int:
        return self.timeslice

    def choose(self, ready: Sequence[Thread]) -> Thread:
        self.floor = self.passes[ready[0]]
        return ready[0]
