# compiled
"""Seeded extra preemption, which shakes out the schedules that a race needs."""

from typing import final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME, KERNEL
from emu.base.rng import Rng
from emu.kernel.sched.thread import Core


@final
class Jitter:
    def __init__(self, mean_cycles: i64, seed: int) -> None:
        self.mean_cycles = mean_cycles
        self.rng = Rng(seed, "jitter")

    def strikes(self, core: Core, cores: list[Core], has_peer: bool) -> bool:
        """Preempt a thread for a peer; or with none, hold it up while other cores get ahead."""
        clock = core.clock
        if not has_peer and all(other.idle or other is core for other in cores):
            core.jitter_at = END_OF_TIME
            return False
        if clock.now >= core.jitter_at:
            if has_peer:
                return True
            clock.spend(KERNEL, self._interval())
            core.jitter_at = END_OF_TIME
        if core.jitter_at == END_OF_TIME:
            core.jitter_at = clock.now + self._interval()
        return False

    def _interval(self) -> i64:
        return 1 + self.rng.below(2 * self.mean_cycles - 1)
