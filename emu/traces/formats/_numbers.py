# compiled
"""The base of formats that are a list of references, as people paste one: `{7, 0w, 1}.`"""

import re
from typing import ClassVar, Final

from mypy_extensions import i64, u64

from emu.traces.columns import BASE_NAMES
from emu.traces.digits import SAFE_DECIMAL_DIGITS, scan_decimal
from emu.traces.lists import DASH, PADDED_DIGITS, SEPARATOR, dashes_separate, title_end
from emu.traces.reader import Replay
from emu.traces.text import COMMA, NEWLINE, SPACE, TextReader, has_0x
from emu.vm.access import BATCH, READ, SIZE_SHIFT, WRITE, Batch

_THOUSANDS: Final = re.compile(rb'"[1-9]\d{0,2}(?:,\d{3})+"')  # as a spreadsheet saves 16,916
_R: Final = 114
_W: Final = 119


class NumberList(TextReader):
    takes: ClassVar[tuple[str, ...]] = ("base", "skip_lines")

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.base = replay.base or 10
        self.shift: u64 = 0  # from a number to its address
        self.begun = False  # past any title
        self.has_numbers = False
        self.letters: set[int] = set()  # those that have named pages
        self.dashed_line: i64 = 0  # the last line that is known to be joined by dashes

    def describe(self) -> str:
        return f"a list of {BASE_NAMES[self.base]} byte addresses"

    def may_hold_record(self, line: bytes) -> bool:
        return bool(self.letters) or super().may_hold_record(line)

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:  # unchecked
        if not self.has_numbers or self.base != 10:
            return i
        addresses = batch.addresses
        attributes = batch.attributes
        n = batch.count
        shift = self.shift & 63
        highest = self.top >> shift
        n_lines: i64 = 0
        while n < BATCH:
            number, end = scan_decimal(data, i)
            after: i64 = data[end]
            if after != NEWLINE and after != COMMA and after != SPACE:
                break
            if number > highest or end - i > SAFE_DECIMAL_DIGITS:
                break
            if end - i >= PADDED_DIGITS and data[i] == 48:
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
        if not self.begun:
            end: i64 = data.index(b"\n", i)
            start: i64 = i + title_end(data[i:end])
            self.begun = start < end
            if start > i:
                return start
        c: i64 = data[i]
        is_letter = 97 <= c | 32 <= 122
        if 48 <= c <= 57 or (is_letter and self.base == 16):
            end = self._number(data, i)
        elif is_letter and self.names_pages:
            end = self._letter(data, i)
        else:
            return self._separator(data, i)
        kind: i64 = READ
        if self.has_numbers and (data[end] | 32 == _R or data[end] | 32 == _W):
            kind = WRITE if data[end] | 32 == _W else READ
            end += 1
        if data[end] != NEWLINE and data[end] != 35:  # which are left to the next call
            end = self._separator(data, end)
        self.emit(batch, i, self.address_of(i, self.value, self.shift), 1, kind)
        return end

    def _number(self, data: bytes, i: i64) -> i64:
        end = self.number(data, i, self.base)
        padded = end - i >= PADDED_DIGITS and data[i] == 48 and not has_0x(data, i)
        if padded and not self.replay.base:
            raise self.bad(data, i, "a padded number may not be decimal, and needs --base")
        if self.letters:
            raise self.bad(data, i, "the list has letters and numbers; hex needs --base 16")
        self.has_numbers = True
        return end

    def _letter(self, data: bytes, i: i64) -> i64:
        letter = int(data[i])
        if self.has_numbers or 97 <= data[i + 1] | 32 <= 122:
            raise self.bad(data, i, f"expected a {BASE_NAMES[self.base]} number")
        if letter ^ 32 in self.letters:
            raise self.bad(data, i, "this letter is here in both cases, as one page or as two")
        self.letters.add(letter)
        self.value = (letter | 32) - 97
        return i + 1

    def _separator(self, data: bytes, i: i64) -> i64:
        if data[i] == 34 and _THOUSANDS.match(data, i):
            raise self.bad(data, i, "this may be one number; drop its commas, or its quotes")
        found = SEPARATOR.match(data, i)
        if found is None and self._is_dashed(data, i):
            found = DASH.match(data, i)
        if found is None:
            raise self.bad(data, i, f"expected a {BASE_NAMES[self.base]} number, or hex with 0x")
        return found.end()

    def _is_dashed(self, data: bytes, i: i64) -> bool:
        if self.dashed_line != self.line:
            line = data[data.rfind(b"\n", 0, i) + 1 : data.index(b"\n", i)]
            if dashes_separate(line[title_end(line) :]):
                self.dashed_line = self.line
        return self.dashed_line == self.line
