# compiled
"""Dinero's text formats: classic, `2 408ed4`, and extended, `i 408ed4 4`. All numbers are hex."""

import re
from typing import ClassVar, Final, final

from librt.strings import read_u16_le
from mypy_extensions import i64

from emu.traces.columns import fields, surely_hex
from emu.traces.digits import SAFE_HEX_DIGITS, scan_hex
from emu.traces.text import COMMA, GAP, HEX, NEWLINE, SPACE, TextReader, content_lines, mostly
from emu.vm.access import BATCH, FETCH, READ, SIZE_SHIFT, WRITE, Batch

_LETTERS: Final = b"rwimcv"  # by label
_KINDS: Final = (READ, WRITE, FETCH, READ)  # the other labels are commands to a cache
_SIZES: Final = (1, 2, 4, 8, 16, 32, 64)
_CLASSIC: Final = rb"[0-5]%s%s(?:[ \t,]+(?:[^\d \t,].*)?)?" % (GAP, HEX)
_EXTENDED: Final = rb"[rwimcv](?:[ \t]+%s[ \t]+|, *%s, *)%s(?:[ \t,].*)?" % (HEX, HEX, HEX)


@final
class Din(TextReader):
    summary: ClassVar[str] = "Dinero, classic or extended. A classic record is an aligned word."
    needs_page_size: ClassVar[bool] = False

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """Other tables have these shapes, with decimal numbers or another third field."""
        if not mostly(_CLASSIC + b"|" + _EXTENDED, sample):
            return False
        lines = content_lines(sample)
        rows = [fields(line) for line in lines if re.fullmatch(_EXTENDED, line, re.IGNORECASE)]
        if 2 * len(rows) < len(lines):
            return surely_hex([row[1] for row in map(fields, lines) if len(row) > 1])
        if any(row[0].lower() == b"i" for row in rows):
            return True
        places = [(int(row[1], 16), int(row[2], 16)) for row in rows]
        aligned = all(size in _SIZES and address % size == 0 for address, size in places)
        words = any(size >= 4 for _, size in places)
        return aligned and words and surely_hex([row[1] for row in rows])

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        addresses = batch.addresses
        attributes = batch.attributes
        n = batch.count
        top = self.top
        while n < BATCH:
            label = i64(read_u16_le(data, i)) - (SPACE << 8 | 48)
            if not 0 <= label <= 2:
                break
            address, end = scan_hex(data, i + 2)
            after: i64 = data[end]
            if after != NEWLINE or address > top or not 0 < end - i - 2 <= SAFE_HEX_DIGITS:
                break
            addresses[n] = address >> 2 << 2
            attributes[n] = 4 << SIZE_SHIFT | READ << label
            n += 1
            i = end + 1
        self.line += n - batch.count
        batch.count = n
        return i

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        classic = 48 <= data[i] <= 57
        label: i64 = _LETTERS.find(data[i] | 32)
        after = i + 1
        if classic:
            after = self.hex(data, i)
            label = i64(self.value) if self.value <= 5 else -1
        if not 0 <= label <= 5:
            raise self.bad(data, i, "expected a din record such as '2 408ed4' or 'i 408ed4 4'")
        start = self.gap(data, after, "a space and an address")
        i = self.hex(data, start)
        address = self.value
        if classic:
            address = address >> 2 << 2
            self.value = 4
        else:
            i = self.hex(data, self.gap(data, i, "a space and a size"))
        if data[i] > SPACE and data[i] != COMMA:
            raise self.bad(data, i, "expected a hex digit, or a space before a comment")
        if label < len(_KINDS):
            self.emit(batch, start, address, self.value, _KINDS[label])
        else:
            self.tally.n_ignored += 1
        return self.skip_line(data, i)
