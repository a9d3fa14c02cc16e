# compiled
"""A reference string, as textbooks print it: `7, 0, 1, 2`."""

from typing import ClassVar, final

from emu.traces.formats._numbers import NumberList, is_list
from emu.traces.reader import Replay


@final
class Pages(NumberList):
    summary: ClassVar[str] = "Page numbers, between commas, blanks or line ends. Each is a read."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.shift = replay.page_shift

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return is_list(sample)
