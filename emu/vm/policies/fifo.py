# compiled
"""First in, first out."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.policies._queue import QueuePolicy
from emu.vm.policy import Residents


@final
class Fifo(QueuePolicy):
    summary: ClassVar[str] = "Evicts the page that was loaded first."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = False

    def reason(self, frame: i64) -> str:
        return "loaded earliest"
