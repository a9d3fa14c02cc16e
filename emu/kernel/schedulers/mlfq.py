"""The multi-level feedback queue, by the five rules in Operating Systems: Three Easy Pieces."""

from typing import ClassVar

from emu.base.plugins import Option
from emu.base.rng import Rng
from emu.base.scalars import Integer, OrWord, Time
from emu.base.units import Duration
from emu.config.schema import Config
from emu.kernel.sched.policy import SchedulingPolicy
from emu.kernel.sched.thread import Thread


class Mlfq(SchedulingPolicy):
    """Level 0 is the top. Time used at a level counts however often the thread blocks or yields."""

    summary = "Multi-level feedback queue: a thread starts at the top, and sinks as it uses time."
    options: ClassVar[dict[str, Option]] = {
        "levels": Option(
            Integer(1, 32), 3, "How many queues. The top's slice is `kernel.timeslice`."
        ),
        "growth": Option(Integer(1, 100), 2, "Each level's slice, as a multiple of the one above."),
        "allotment": Option(Integer(1), 1, "The slices that a thread may use before it sinks."),
        "boost": Option(OrWord("none", Time(1)), "none", "How often all go back to the top."),
    }

    def __init__(
        self,
        config: Config,
        rng: Rng,
        levels: int,
        growth: int,
        allotment: int,
        boost: Duration | None,
    ) -> None:
        super().__init__(config, rng)
        self.slices: list[int] = [self.timeslice * growth**level for level in range(levels)]
        self.allotment = allotment
        self.period = None if boost is None else config.cycles(boost)
        self.standing: dict[Thread, tuple[int, int]] = {}  # its level, and its CPU time on entry

    def rank(self, thread: Thread) -> int:
        level, entered = self.standing.setdefault(thread, (0, thread.cpu_time))
        if thread.cpu_time - entered >= self.allotment * self.slices[level]:
            level = min(level + 1, len(self.slices) - 1)
            self.standing[thread] = level, thread.cpu_time
        return level

    def slice(self, thread: Thread) -> int:
        level, entered = self.standing[thread]
        return self.slices[level] - (thread.cpu_time - entered) % self.slices[level]

    def preempts(self, ready: Thread, running: Thread) -> bool:
        return self.standing[ready][0] < self.standing.get(running, (0, 0))[0]

    def tick(self) -> None:
        self.standing.clear()
