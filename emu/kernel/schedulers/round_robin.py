"""Round robin."""

from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class RoundRobin(SchedulingPolicy):
    summary = "Threads take turns of `kernel.timeslice`, whatever their priority."

    def slice(self, thread: Thread) -> int:
        return self.timeslice
