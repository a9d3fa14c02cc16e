# compiled
"""Simulated allocation failures: Symbian's for one heap, and `emu oom`'s for a whole run."""

from typing import Final, final

from mypy_extensions import i64

MODES: Final = (
    "fail_next",
    "deterministic",
    "random",
    "true_random",
    "burst_fail_next",
    "burst_deterministic",
    "burst_random",
    "burst_true_random",
)
FIXED_SEED: Final = 12345


@final
class Attempts:
    """Counts the attempts to allocate in all of a run's heaps, and makes number `fail_at` fail."""

    def __init__(self) -> None:
        self.count: i64 = 0
        self.fail_at: i64 = 0
        self.failed_line: i64 = 0

    def fails(self, line: i64) -> bool:
        self.count += 1
        if self.count != self.fail_at:
            return False
        self.failed_line = line
        return True


@final
class SimulatedFailures:
    """Decides each attempt in turn. Only the true random modes use `seed`."""

    def __init__(self, mode: str, rate: i64, burst: i64, seed: int) -> None:
        self.mode = mode
        self.bursts = mode.startswith("burst")
        self.random = mode.endswith("random")
        self.repeats = not mode.endswith("next")
        self.rate: i64 = max(rate, 1)
        self.burst: i64 = burst if self.bursts else 1
        self.state = _scramble(seed if "true" in mode else FIXED_SEED)
        self.n_attempts: i64 = 0
        self.n_failed: i64 = 0
        self.countdown: i64 = -self.rate

    def fails(self) -> bool:
        self.n_attempts += 1
        if self.random:
            failed = self._in_random_burst() if self.bursts else self._once_in_each_block()
        else:
            position = self.n_attempts - 1
            if self.repeats:
                position %= max(self.rate + self.burst - 1, 1)
            failed = self.rate - 1 <= position < self.rate - 1 + self.burst
        if failed:
            self.n_failed += 1
        return failed

    def _once_in_each_block(self) -> bool:
        if self.n_failed > (self.n_attempts - 1) // self.rate:
            return False
        return self.n_attempts % self.rate == 0 or self._draw()

    def _in_random_burst(self) -> bool:
        self.countdown += 1
        if self.countdown < 0:
            if not self._draw():
                return False
            self.countdown = 0
        elif self.countdown >= self.burst:
            self.countdown = 1 - self.rate
            return False
        return True

    def _draw(self) -> bool:
        self.state = _scramble(self.state)
        return self.state % int(self.rate) == 0


def _scramble(state: int) -> int:
    """The step of Symbian's Math::Rand."""
    return (214013 * state + 2531011 >> 16) % (1 << 31)
