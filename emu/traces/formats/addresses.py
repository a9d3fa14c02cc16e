# compiled
"""A list of byte addresses: `16916, 62493, 0x75f6`."""

from typing import ClassVar, final

from emu.traces.formats._numbers import NumberList
from emu.traces.lists import sure_unit


@final
class Addresses(NumberList):
    summary: ClassVar[str] = "A list of byte addresses, written as for `pages`."
    needs_page_size: ClassVar[bool] = False

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return sure_unit(sample) == "addresses"
