# compiled
"""The output of Pin's pinatrace: `0x401200: R 0x51239000`, and in one version a size and value."""

import re
from typing import ClassVar, Final, final

from emu.traces.files import read_sample
from emu.traces.formats.table import Table
from emu.traces.reader import Replay
from emu.traces.text import HEX, mostly

_RECORD: Final = rb"(?:0x[0-9a-f]+|[0-9a-f]{8}|[0-9a-f]{16}):[ \t]+[RW][ \t]+" + HEX


@final
class Pin(Table):
    summary: ClassVar[str] = "Pin's pinatrace: the instruction's address, R or W, and the data's."
    takes: ClassVar[tuple[str, ...]] = ("skip_lines",)

    @staticmethod
    def recognises(sample: bytes) -> bool:
        sure = re.search(rb"(?i)0x|[0-9][a-f]", sample) is not None
        return sure and mostly(_RECORD + rb"(?:[ \t].*)?", sample)

    def layout(self, replay: Replay) -> tuple[tuple[str, ...], int]:
        sample = read_sample(replay.path, replay.skip_lines)
        if mostly(_RECORD + rb"[ \t]+\d+(?:[ \t].*)?", sample):
            return ("pc", "op", "address", "size"), 16
        return ("pc", "op", "address"), 16
