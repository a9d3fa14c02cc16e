# compiled
"""The base of policies that keep their frames on one ring."""

from typing import ClassVar

from mypy_extensions import i64

from emu.base.ring_lists import NOTHING, RingLists
from emu.vm.policy import Policy, Residents


class QueuePolicy(Policy):
    """A new frame joins as the newest, and the oldest, under the hand, is the victim."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = self.acts = False
        self.queue = RingLists()

    def insert(self, frame: i64) -> None:
        self.queue.add(0, frame)

    def remove(self, frame: i64) -> None:
        self.queue.remove(0, frame)

    def replace(self, frame: i64) -> None:
        self.queue.refresh(0, frame)

    def victim(self) -> i64:
        return self.queue.hands[0]

    def describe_order(self) -> list[int]:
        return self.queue.items(0)


class HandPolicy(QueuePolicy):
    """The hand moves round the ring in search of a victim."""

    order_summary: ClassVar[str] = "from the hand onwards"

    def describe_hands(self) -> dict[str, int]:
        hand = self.queue.hands[0]
        return {} if hand == NOTHING else {"hand": hand}
