# compiled
"""A list of byte addresses: `16916, 62493, 0x75f6`."""

import re
from typing import ClassVar, final

from emu.traces.formats._numbers import NumberList, is_list


@final
class Addresses(NumberList):
    summary: ClassVar[str] = "Byte addresses, written as for `pages`. Each is a read."
    needs_page_size: ClassVar[bool] = False

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """All that tells them from pages is that a list of addresses goes beyond 255."""
        numbers = re.findall(rb"#.*|(0[xX][0-9a-fA-F]{1,20}|[1-9][0-9]{0,20})", sample)
        return is_list(sample) and any(number and int(number, 0) >= 256 for number in numbers)
