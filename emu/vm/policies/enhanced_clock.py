# compiled
"""The enhanced second-chance algorithm, as Stallings's Operating Systems gives it.

The hand goes round once for a page that is neither referenced nor dirty, and changes nothing.
Failing that, it goes round for an unreferenced dirty page, clearing referenced bits on the way.
Failing that, it starts again.
"""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.ring_lists import NOTHING, RingLists
from emu.vm.policies._queue import HandPolicy
from emu.vm.policy import Residents


@final
class EnhancedClock(HandPolicy):
    """Only the second round makes candidates for the first, and it makes them in the hand's order.

    So the first round looks just at those, and its time does not grow with the frames.
    """

    summary: ClassVar[str] = "The clock, preferring a clean page to one that must be written back."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.candidates = RingLists()

    def insert(self, frame: i64) -> None:
        self.queue.add(0, frame)
        if not (self.residents.referenced(frame) or self.residents.dirty(frame)):
            self.candidates.add(0, frame)

    def remove(self, frame: i64) -> None:
        self.queue.remove(0, frame)
        if self.candidates.holds(frame):
            self.candidates.remove(0, frame)

    def victim(self) -> i64:
        frame: i64 = NOTHING
        while frame == NOTHING:
            frame = self._first_round()
            if frame == NOTHING:
                frame = self._second_round()
        self.queue.hands[0] = frame
        return frame

    def _first_round(self) -> i64:
        while (frame := self.candidates.hands[0]) != NOTHING:
            self.candidates.remove(0, frame)
            if not self.residents.referenced(frame):
                return frame
        return NOTHING

    def _second_round(self) -> i64:
        frame = self.queue.hands[0]
        while self.residents.clear_referenced(frame):
            if not self.residents.dirty(frame):
                self.candidates.add(0, frame)
            frame = self.queue.after[frame]
            if frame == self.queue.hands[0]:
                return NOTHING
        return frame

    def reason(self, frame: i64) -> str:
        if self.residents.dirty(frame):
            return "first unreferenced page under the hand, with no clean one to prefer"
        return "first page under the hand that is neither referenced nor dirty"
