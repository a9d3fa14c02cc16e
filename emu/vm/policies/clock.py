# compiled
"""The clock, or second-chance, algorithm (Corbató, 1968)."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Flag
from emu.vm.policies._queue import QueuePolicy
from emu.vm.policy import Residents


@final
class ClockPolicy(QueuePolicy):
    """The hand points at the oldest of the queue. Passing a frame makes it the newest."""

    summary: ClassVar[str] = "A hand clears referenced bits, and evicts the first page without one."
    options: ClassVar[dict[str, Option]] = {
        "load_referenced": Option(Flag(), True, "Whether a page starts with its bit set.")
    }

    def __init__(self, residents: Residents, load_referenced: bool) -> None:
        super().__init__(residents)
        self.wants_touches = False
        self.load_referenced = load_referenced
        self.n_passed: i64 = 0

    def insert(self, frame: i64) -> None:
        super().insert(frame)
        if not self.load_referenced:
            self.residents.clear_referenced(frame)

    def victim(self) -> i64:
        self.n_passed = 0
        frame = self.queue.oldest(0)
        while self.residents.referenced(frame):
            self.residents.clear_referenced(frame)
            self.queue.refresh(0, frame)
            self.n_passed += 1
            frame = self.queue.oldest(0)
        return frame

    def reason(self, frame: i64) -> str:
        return f"first unreferenced page under the hand, which passed {self.n_passed}"
