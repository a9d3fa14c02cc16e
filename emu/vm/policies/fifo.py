# compiled
"""First in, first out."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.policies._queue import QueuePolicy


@final
class Fifo(QueuePolicy):
    summary: ClassVar[str] = "Evicts the page that was loaded first."

    def reason(self, frame: i64) -> str:
        return "loaded earliest"
