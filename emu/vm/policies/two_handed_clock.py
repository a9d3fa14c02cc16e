# compiled
"""The clock, with a second hand that clears referenced bits between faults.

When faults are rare, the one hand finds every bit set, and so evicts in FIFO order. The fast hand
keeps the bits fresh.
"""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.ring_lists import NOTHING
from emu.base.scalars import Integer
from emu.vm.policies.clock import ClockPolicy
from emu.vm.policy import Residents


@final
class TwoHandedClock(ClockPolicy):
    summary: ClassVar[str] = "The clock, and a fast hand that clears bits as time passes."
    options: ClassVar[dict[str, Option]] = ClockPolicy.options | {
        "interval": Option(Integer(1), 256, "Accesses between moves of the fast hand."),
        "sweep": Option(Integer(1), 16, "How many pages it clears in each move."),
    }

    def __init__(
        self, residents: Residents, load_referenced: bool, interval: int, sweep: int
    ) -> None:
        super().__init__(residents, load_referenced)
        self.interval = interval
        self.sweep: i64 = sweep
        self.fast_hand: i64 = NOTHING

    def remove(self, frame: i64) -> None:
        if self.fast_hand == frame:
            self.fast_hand = self.queue.after[frame]
        if self.fast_hand == frame:
            self.fast_hand = NOTHING
        self.queue.remove(0, frame)

    def tick(self) -> None:
        if self.fast_hand == NOTHING:
            self.fast_hand = self.queue.hands[0]
        for _ in range(min(self.sweep, self.residents.count)):
            self.residents.clear_referenced(self.fast_hand)
            self.fast_hand = self.queue.after[self.fast_hand]

    def describe_hands(self) -> dict[str, int]:
        hands = super().describe_hands()
        if self.fast_hand != NOTHING:
            hands["fast hand"] = self.fast_hand
        return hands
