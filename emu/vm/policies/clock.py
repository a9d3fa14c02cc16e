# compiled
"""The clock, or second-chance, algorithm (Corbató, 1968)."""

from typing import ClassVar

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Flag
from emu.vm.physical.frames import REFERENCED
from emu.vm.policies._queue import HandPolicy
from emu.vm.policy import Residents


class ClockPolicy(HandPolicy):
    summary: ClassVar[str] = "A hand clears referenced bits, and evicts the first page without one."
    options: ClassVar[dict[str, Option]] = {
        "load_referenced": Option(Flag(), True, "Whether a page starts with its bit set.")
    }

    def __init__(self, residents: Residents, load_referenced: bool) -> None:
        super().__init__(residents)
        self.load_referenced = load_referenced
        self.n_passed: i64 = 0

    def insert(self, frame: i64) -> None:
        self.queue.add(0, frame)
        if not self.load_referenced:
            self.residents.clear_referenced(frame)

    def replace(self, frame: i64) -> None:
        self.queue.refresh(0, frame)
        if not self.load_referenced:
            self.residents.clear_referenced(frame)

    def victim(self) -> i64:
        bits = self.residents.frames.bits
        self.n_passed = 0
        frame = self.queue.hands[0]
        while bits[frame] & REFERENCED:
            bits[frame] -= REFERENCED
            self.n_passed += 1
            frame = self.queue.after[frame]
        self.queue.hands[0] = frame
        return frame

    def reason(self, frame: i64) -> str:
        return f"first unreferenced page under the hand, which passed {self.n_passed}"
