from emu.kernel.sched.policy import SchedulingPolicy


class MyScheduler(SchedulingPolicy):
    needs_bursts = True  # this makes self.burst_left(thread) work

    def rank(self, thread):
        """Where a thread goes in the ready queue. The lowest rank runs first."""
        return self.burst_left(thread)

    def preempts(self, ready, running):
        """Whether `ready`, the first in the queue, takes the CPU from `running` now."""
        return self.burst_left(ready) < self.burst_left(running)
