# compiled
"""The base of policies that keep their frames on one wheel."""

from mypy_extensions import i64

from emu.vm.policy import Policy, Residents
from emu.vm.wheels import Wheels


class QueuePolicy(Policy):
    """A new frame joins as the newest, and the oldest, under the hand, is the victim."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = False
        self.queue = Wheels()

    def insert(self, frame: i64) -> None:
        self.queue.add(0, frame)

    def remove(self, frame: i64) -> None:
        self.queue.remove(0, frame)

    def replace(self, frame: i64) -> None:
        self.queue.refresh(0, frame)

    def victim(self) -> i64:
        return self.queue.hands[0]

    def likely_victims(self) -> Wheels | None:
        return self.queue
