"""First come, first served."""

from emu.kernel.sched.policy import SchedulingPolicy


class Fcfs(SchedulingPolicy):
    summary = "First come, first served: each thread runs until it blocks, yields or ends."
