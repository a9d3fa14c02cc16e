"""Shortest remaining time first, also called shortest time to completion first."""

from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class Srtf(SchedulingPolicy):
    summary = "Shortest remaining time first: a thread with less of its CPU burst left preempts."
    needs_bursts = True

    def rank(self, thread: Thread) -> int:
        return self.burst_left(thread)

    def preempts(self, ready: Thread, running: Thread) -> bool:
        return self.burst_left(ready) < self.burst_left(running)
