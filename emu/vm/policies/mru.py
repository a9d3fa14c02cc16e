# compiled
"""Most recently used, which suits a loop over more pages than there are frames."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.policies._queue import QueuePolicy
from emu.vm.policy import Residents


@final
class Mru(QueuePolicy):
    summary: ClassVar[str] = "Evicts the page that was accessed last."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = True
        self.counts_touches = False

    def touch(self, frame: i64) -> None:
        self.queue.refresh(0, frame)

    def victim(self) -> i64:
        return self.queue.before[self.queue.hands[0]]

    def reason(self, frame: i64) -> str:
        return "most recently used"

    def describe_order(self) -> list[int]:
        return self.queue.items(0)[::-1]
