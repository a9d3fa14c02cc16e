# compiled
"""A reference string, as textbooks print it: `7, 0, 1, 2`."""

from typing import ClassVar, final

from emu.traces.columns import BASE_NAMES
from emu.traces.files import read_sample
from emu.traces.formats._numbers import NumberList
from emu.traces.lists import as_list, sure_unit
from emu.traces.reader import Replay


@final
class PageList(NumberList):
    summary: ClassVar[str] = "A list of page numbers or letters. `6W` is a write."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.shift = replay.page_shift
        self.names_pages = True

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return sure_unit(sample) == "pages"

    def describe(self) -> str:
        found = as_list(read_sample(self.replay.path, self.replay.skip_lines, 1024), 10)
        if found is not None and self.base != 16 and found.rows[0][0].isalpha():
            return "a list of letters for pages, where A is page 0"
        return f"a list of {BASE_NAMES[self.base]} page numbers"
