# compiled
"""The base of formats that are a list of numbers, each of which is a read."""

import re
from typing import Final

from mypy_extensions import i64, u64

from emu.traces.digits import SAFE_DECIMAL_DIGITS, scan_decimal
from emu.traces.reader import Replay
from emu.traces.text import COMMA, NEWLINE, SPACE, TextReader, content_lines, has_0x
from emu.vm.access import BATCH, READ, SIZE_SHIFT, Batch

_WIDE_SEPARATORS: Final = [mark.encode() for mark in "，、；\u3000"]
_SEPARATOR: Final = rb'[\s,;"\[\]()]|' + b"|".join(_WIDE_SEPARATORS)
_LIST: Final = rb"(?i)(?:#.*|0x[0-9a-f]+|[0-9]+|%s)*+" % _SEPARATOR
_PADDED_DIGITS: Final = 8
_THOUSANDS: Final = re.compile(rb'"[1-9]\d{0,2}(?:,\d{3})+"')  # as a spreadsheet saves 16,916


def is_list(sample: bytes) -> bool:
    lines = b"\n".join(content_lines(sample))
    if b"\n" not in sample:  # it may have been cut inside a character, or just after 0x
        lines = lines.decode(errors="ignore").encode().rstrip(b"xX")
    return bool(lines and re.fullmatch(_LIST, lines))


class NumberList(TextReader):
    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.shift: u64 = 0  # from a number to its address

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        addresses = batch.addresses
        attributes = batch.attributes
        n = batch.count
        shift = self.shift
        highest = self.top >> shift
        n_lines: i64 = 0
        while n < BATCH:
            number, end = scan_decimal(data, i)
            after: i64 = data[end]
            if after != NEWLINE and after != COMMA and after != SPACE:
                break
            if number > highest or end - i > SAFE_DECIMAL_DIGITS:
                break
            if end - i >= _PADDED_DIGITS and data[i] == 48:
                break
            if end > i:
                addresses[n] = number << shift
                attributes[n] = 1 << SIZE_SHIFT | READ
                n += 1
            n_lines += i64(after == NEWLINE)
            i = end + 1
        self.line += n_lines
        batch.count = n
        return i

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        if not 48 <= data[i] <= 57:
            return self._separator(data, i)
        is_hex = has_0x(data, i)
        end = self.hex(data, i) if is_hex else self.decimal(data, i)
        if not is_hex and end - i >= _PADDED_DIGITS and data[i] == 48:
            raise self.bad(data, i, "a padded number may be hex; write 0x, or drop the zeros")
        after = end  # a line's end, or a comment, is left to the next call
        if data[end] != NEWLINE and data[end] != 35:
            after = self._separator(data, end)
        if self.value > self.top >> self.shift:
            raise self.out_of_range(i, int(self.value) << int(self.shift))
        self.emit(batch, i, self.value << self.shift, 1, READ)
        return after

    def _separator(self, data: bytes, i: i64) -> i64:
        if data[i] == 34 and _THOUSANDS.match(data, i):
            raise self.bad(data, i, "this may be one number; drop its commas, or its quotes")
        if data[i] in b' ,\t;"[]()':
            return i + 1
        if data[i : i + 3] in _WIDE_SEPARATORS:
            return i + 3
        raise self.bad(data, i, "expected a decimal number, or a hex one with 0x")
