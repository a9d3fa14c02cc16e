"""Shortest job first."""

from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class Sjf(SchedulingPolicy):
    summary = "Shortest job first: the shortest next CPU burst runs, and is not preempted."
    needs_bursts = True

    def rank(self, thread: Thread) -> int:
        return self.burst_left(thread)
