from emu.kernel.sched.policy import SchedulingPolicy


class MyScheduler(SchedulingPolicy):
    needs_bursts = True  # this makes self.burst_left(thread) work

    def rank(self, thread):
        """Where a thread goes in the ready queue. The lowest rank runs first."""
        return 0

    def preempts(self, ready, running):
        """Whether `ready`, the first in the queue, takes the CPU from `running` now."""
        return False
