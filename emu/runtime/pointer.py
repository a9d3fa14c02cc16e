# compiled
"""The address of a heap cell. It acts as a number, and remembers where its last copy went."""

from typing import final

from mypy_extensions import i64

from emu.heap.origin import Origin
from emu.runtime.code import Value
from emu.runtime.task import Task


@final
class Pointer(Value):
    def __init__(self, address: int, origin: Origin) -> None:
        self.address = address
        self.origin: Origin | None = origin  # None once `realloc` has made a newer pointer
        self.n_copies: i64 = 0

    def as_number(self) -> int:
        return self.address

    def describe(self) -> str:
        return f"the cell at {self.address:#x}, which came from `alloc` and not `new`,"

    def held(self, task: Task, shared: bool) -> None:
        self.n_copies += 1
        if self.origin is not None:
            self.origin.lost_at = 0

    def dropped(self, task: Task) -> None:
        self.n_copies -= 1
        if self.n_copies == 0 and self.origin is not None:
            self.origin.lost_at = task.log.line
