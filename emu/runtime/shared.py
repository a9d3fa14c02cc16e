# compiled
"""What tasks share: with the whole run, and with the other threads of their process."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME
from emu.kernel.kernel import Kernel
from emu.kernel.process import Process

MAX_OUTPUT_LINES: Final = 1_000_000
_STEPS_BETWEEN_CHECKS: Final = 1 << 16


@final
class Session:
    def __init__(self, kernel: Kernel) -> None:
        self.step_cycles: i64 = kernel.config.cpu.step_cycles
        self.step_limit: i64 = kernel.config.limits.steps or END_OF_TIME
        self.n_steps: i64 = 0
        self.next_check: i64 = 0
        self.output: list[str] = []
        self.n_lives: dict[str, int] = {}

    def plan_check(self) -> None:
        self.next_check = min(self.n_steps + _STEPS_BETWEEN_CHECKS, self.step_limit)

    def lives(self, thread: str) -> int:
        """Count one more thread of this name, so that each gets random numbers of its own."""
        self.n_lives[thread] = self.n_lives.get(thread, 0) + 1
        return self.n_lives[thread]

    def metrics(self) -> dict[str, int]:
        return {"steps": self.n_steps}


@final
class Globals:
    """A word each, from the start of the data chunk. The host holds their full values."""

    def __init__(self, process: Process) -> None:
        self.values: list[object] = list(process.image.globals.values())
        self.word_size: i64 = process.kernel.config.mmu.word_size
        self.address: int = 0 if process.data is None else process.data.base
