# compiled
"""Least recently used. Uses are totally ordered, so there are no ties."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.policies._queue import QueuePolicy
from emu.vm.policy import Residents


@final
class Lru(QueuePolicy):
    summary: ClassVar[str] = "Evicts the page that has gone longest without an access."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = True
        self.counts_touches = False

    def touch(self, frame: i64) -> None:
        self.queue.refresh(0, frame)

    def reason(self, frame: i64) -> str:
        return "least recently used"
