# compiled
"""The base of policies that keep their frames on one ring."""

from mypy_extensions import i64

from emu.base.ring_lists import RingLists
from emu.vm.policy import Policy, Residents


class QueuePolicy(Policy):
    """A new frame joins as the newest, and the oldest, under the hand, is the victim."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = False
        self.queue = RingLists()

    def insert(self, frame: i64) -> None:
        self.queue.add(0, frame)

    def remove(self, frame: i64) -> None:
        self.queue.remove(0, frame)

    def replace(self, frame: i64) -> None:
        self.queue.refresh(0, frame)

    def victim(self) -> i64:
        return self.queue.hands[0]
