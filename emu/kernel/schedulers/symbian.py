"""Symbian's scheduler."""

from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.ready import ReadyQueue
from emu.kernel.schedulers._levels import Levels


class Symbian(SchedulingPolicy):
    summary = "The highest priority always runs, and equals take turns of `kernel.timeslice`."

    def own_queue(self) -> ReadyQueue:
        return Levels(self.timeslice)
