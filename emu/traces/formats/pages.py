# compiled
"""A reference string, as textbooks print it: `7, 0, 1, 2`."""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64, u64

from emu.traces.reader import NEWLINE, TextReader
from emu.vm.backlog import READ, Batch

_WIDE_SEPARATORS: Final = ("，".encode(), "、".encode(), "\u3000".encode())
_NUMBERS: Final = re.compile(r"(?:#.*|0[xX][0-9a-fA-F]+|[0-9\s,;\[\]()，、])*+")


@final
class Pages(TextReader):
    summary: ClassVar[str] = "Page numbers, between commas, blanks or line ends. Each is a read."

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return _NUMBERS.fullmatch(sample.decode(errors="ignore")) is not None

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        c = data[i]
        if not 48 <= c <= 57:
            return self._separator(data, i)
        end = self.hex(data, i) if data[i + 1] | 32 == 120 else self.decimal(data, i)
        shift = u64(self.replay.page_shift)
        if self.value > self.top >> shift:
            raise self.bad(data, i, self.too_wide(int(self.value) << self.replay.page_shift))
        self.emit(batch, i, self.value << shift, 1, READ)
        return self._separator(data, end)

    def _separator(self, data: bytes, i: i64) -> i64:
        c = data[i]
        if c == NEWLINE or c == 35:  # a comment starts with '#'
            return self.skip_line(data, i)
        if c == 32 or c == 44 or c in b"\t\r;[]()":
            return i + 1
        if data[i : i + 3] in _WIDE_SEPARATORS:
            return i + 3
        raise self.bad(data, i, "expected a page number")
