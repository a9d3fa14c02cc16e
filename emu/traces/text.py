# compiled
"""The line-by-line machinery that the text formats share."""

import re
from typing import Final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.errors import InputError, Place
from emu.traces.digits import SAFE_DECIMAL_DIGITS, SAFE_HEX_DIGITS, scan_decimal, scan_hex
from emu.traces.files import BadLine
from emu.traces.reader import Reader, Replay
from emu.vm.access import BATCH, MAX_ACCESS_BYTES, Batch

CHUNK_BYTES: Final = 1 << 18
MAX_LINE_BYTES: Final = 1 << 26

NEWLINE: Final = 10
SPACE: Final = 32
COMMA: Final = 44
BYTE_ORDER_MARK: Final = b"\xef\xbb\xbf"
NOT_TEXT: Final = "this is binary or UTF-16 data; save the trace as UTF-8 text"
# For the patterns that recognise a format.
HEX: Final = rb"(?:0x)?[0-9a-f]+"
GAP: Final = rb"[ \t,]+"

_PADDING: Final = bytes(16)
# A comment, or one of valgrind's messages: ==PID==, --PID-- or **PID**, perhaps with a time.
_NOTE: Final = re.compile(rb"#|==|--|\*\*(?:[\d:.]+ )?[1-9]\d{0,6}\*\*(?!\S)")
_CELL_ERROR: Final = re.compile(rb"#(?:N/A|(?:DIV/0|NAME|NULL|NUM|REF|VALUE)[!?])")


@mypyc_attr(allow_interpreted_subclasses=True)
class TextReader(Reader):
    """Reads a chunk of whole lines at a time, each ended by a plain newline.

    Zero bytes follow the last line, so a parser may look ahead.
    """

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.data = b""
        self.position: i64 = 0
        self.end: i64 = 0
        self.line: i64 = 1  # the number of the line at `position`
        self.rest = b""
        self.value: u64 = 0  # of the number last scanned

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Take the record that starts at `data[i]`, and return where it ends."""
        raise NotImplementedError

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Speed: take lines in their usual form, and stop at the first that may be anything else.

        It writes into the batch's vectors, up to BATCH, and counts the lines in `line`.
        """
        return i

    def read(self, batch: Batch) -> bool:
        if self.position == self.end and not self._next_chunk():
            return False
        batch.make_room(BATCH)
        data, i = self.data, self.position
        while batch.count < BATCH:
            i = self.parse_regular(data, i, batch)
            if i == self.end:
                break
            i = self._parse_any(data, i, batch)
        self.position = i
        return True

    def _parse_any(self, data: bytes, i: i64, batch: Batch) -> i64:
        i = skip_blanks(data, i)
        c: i64 = data[i]
        if c == NEWLINE or (c < 65 and not 48 <= c <= 57 and _is_note(data[i : i + 32])):
            return self.skip_line(data, i)
        if c == 0xEF and data[i : i + 3] == BYTE_ORDER_MARK:
            return i + 3
        count = batch.count
        try:
            return self.parse(data, i, batch)
        except BadLine:
            if not self.replay.skip_bad:
                raise
        batch.count = count
        self.tally.n_skipped += 1
        return self.skip_line(data, i)

    def _next_chunk(self) -> bool:
        pieces = [self.rest]
        while True:
            piece = self.file.read(CHUNK_BYTES, self.line)
            cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            if cut or not piece:
                break
            pieces.append(piece)
            if len(pieces) * CHUNK_BYTES > MAX_LINE_BYTES:
                message = f"a line is over {MAX_LINE_BYTES >> 20} MiB; is this a text trace?"
                raise InputError(Place(self.replay.path, self.line, 1), message)
        lines = memoryview(piece)[:cut] if piece else b"\n"
        self.data = plain_newlines(b"".join([*pieces, lines, _PADDING]))
        self.rest = piece[cut:]
        self.position = 0
        self.end = len(self.data) - len(_PADDING)
        return bool(piece) or self.end > 1

    def hex(self, data: bytes, i: i64) -> i64:
        """Scan a hex number, with or without 0x, into `value`. Returns where it ends."""
        if has_0x(data, i):
            i += 2
        self.value, end = scan_hex(data, i)
        if end == i:
            raise self.bad(data, i, "expected a hex number")
        if end - i > SAFE_HEX_DIGITS:
            self._long_number(data, i, end, 16)
        return end

    def decimal(self, data: bytes, i: i64) -> i64:
        """Scan a decimal number into `value`. Returns where it ends."""
        self.value, end = scan_decimal(data, i)
        if end == i:
            raise self.bad(data, i, "expected a decimal number")
        if end - i > SAFE_DECIMAL_DIGITS:
            self._long_number(data, i, end, 10)
        return end

    def _long_number(self, data: bytes, i: i64, end: i64, base: int) -> None:
        value = int(b"0" + data[i:end].lstrip(b"0")[:30], base)
        if value >> 64:
            raise self.bad(data, i, "the number is wider than 64 bits")
        self.value = value

    def gap(self, data: bytes, i: i64, wanted: str) -> i64:
        """Pass the blanks or comma that must come before the next field."""
        after = skip_blanks(data, i)
        if data[after] == COMMA:
            after = skip_blanks(data, after + 1)
        if after == i:
            raise self.bad(data, i, f"expected {wanted}")
        return after

    def end_line(self, data: bytes, i: i64) -> i64:
        """Pass the end of a line on which nothing is left but blanks, commas or a comment."""
        while data[i] == SPACE or data[i] == 9 or data[i] == COMMA:
            i += 1
        if data[i] != NEWLINE and data[i] != 35:
            raise self.bad(data, i, "expected the end of the line")
        return self.skip_line(data, i)

    def skip_line(self, data: bytes, i: i64) -> i64:
        while data[i] != NEWLINE:
            i += 1
        self.line += 1
        return i + 1

    def emit(self, batch: Batch, i: i64, address: u64, size: u64, kind: i64) -> None:
        """Add the access whose address starts at `data[i]`."""
        if kind & self.replay.kinds == 0:
            return
        if size == 0 or not self.replay.split:
            size = 1
        if size > MAX_ACCESS_BYTES:
            raise self.bad(self.data, i, f"the size is over {MAX_ACCESS_BYTES >> 20} MiB")
        if address > self.top:
            raise self.out_of_range(i, int(address))
        if size - 1 > self.top - address:
            raise self.out_of_range(i, int(address) + int(size) - 1)
        batch.add(address, i64(size), kind)

    def out_of_range(self, i: i64, address: int) -> InputError:
        """This is never skipped: the line is good, and the config is what must change."""
        return InputError(self._place(self.data, i), self.too_wide(address))

    def bad(self, data: bytes, i: i64, problem: str) -> InputError:
        place = self._place(data, i)
        shown = data[i - min(place.column - 1, 40) : min(data.index(b"\n", i), i + 40)]
        text = shown.decode(errors="replace").strip()
        if b"\0" in shown and self.line == 1:
            return InputError(place, NOT_TEXT)
        return BadLine(place, f"{problem}: {text!r}; mend the line, or give --skip-bad")

    def _place(self, data: bytes, i: i64) -> Place:
        return Place(self.replay.path, self.line, i - data.rfind(b"\n", 0, i))


def plain_newlines(data: bytes) -> bytes:
    if data.find(b"\r") < 0:
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def skip_blanks(data: bytes, i: i64) -> i64:
    while data[i] == SPACE or data[i] == 9:
        i += 1
    return i


def has_0x(data: bytes, i: i64) -> bool:
    return data[i] == 48 and data[i + 1] | 32 == 120


def content_lines(sample: bytes) -> list[bytes]:
    """The lines of a sample that are neither blank nor notes, stripped."""
    lines = [line.strip() for line in sample.split(b"\n")]
    return [line for line in lines if line and not _is_note(line)]


def mostly(pattern: bytes, sample: bytes) -> bool:
    """Whether at least half of a sample's first lines match, so that a bad one hides nothing."""
    lines, regex = content_lines(sample)[:500], re.compile(pattern, re.IGNORECASE)
    return 0 < len(lines) <= 2 * sum([regex.fullmatch(line) is not None for line in lines])


def _is_note(line: bytes) -> bool:
    return _NOTE.match(line) is not None and not _CELL_ERROR.match(line)
