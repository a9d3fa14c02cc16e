# compiled
"""The instructions that loops, conditions and calls are lowered to."""

from typing import final

from mypy_extensions import i64

from emu.runtime.code import Instruction
from emu.runtime.task import Task


@final
class Jump(Instruction):
    def __init__(self) -> None:
        super().__init__()
        self.to: i64 = 0

    def run(self, task: Task) -> None:
        task.frame.pc = self.to
