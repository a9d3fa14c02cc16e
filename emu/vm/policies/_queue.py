# compiled
"""The base of policies that keep their frames in one queue."""

from mypy_extensions import i64

from emu.base.rings import Rings
from emu.vm.policy import Policy, Residents


class QueuePolicy(Policy):
    """A new frame joins at the newest end, and the oldest is the victim."""

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.queue = Rings()

    def insert(self, frame: i64) -> None:
        self.queue.push(0, frame)

    def remove(self, frame: i64) -> None:
        self.queue.remove(frame)

    def victim(self) -> i64:
        return self.queue.oldest(0)
