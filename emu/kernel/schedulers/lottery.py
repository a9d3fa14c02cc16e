"""Lottery scheduling (Waldspurger and Weihl, 1994)."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class Lottery(SchedulingPolicy):
    summary = (
        "Each slice goes to the holder of one of the ready threads' `tickets`, drawn at random."
    )

    def slice(self, thread: Thread) -> int:
        return self.timeslice

    def choose(self, ready: Sequence[Thread]) -> Thread:
        totals = list(accumulate(thread.tickets for thread in ready))
        return ready[bisect_right(totals, self.rng.below(totals[-1]))]
