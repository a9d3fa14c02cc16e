# compiled
"""The line-by-line machinery that the text formats share."""

import re
from io import BytesIO
from typing import ClassVar, Final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.errors import InputError, Place
from emu.traces.digits import SAFE_DECIMAL_DIGITS, SAFE_HEX_DIGITS, scan_decimal, scan_hex
from emu.traces.files import BadLine, plain_text
from emu.traces.reader import Reader, Replay
from emu.vm.access import BATCH, MAX_ACCESS_BYTES, Batch

CHUNK_BYTES: Final = 1 << 18
MAX_LINE_BYTES: Final = 1 << 26

NEWLINE: Final = 10
SPACE: Final = 32
COMMA: Final = 44
BYTE_ORDER_MARK: Final = b"\xef\xbb\xbf"
NOT_TEXT: Final = "this is not text; save the trace as UTF-8, or name a binary format with --format"
# For the patterns that recognise a format.
HEX: Final = rb"(?:0x)?[0-9a-f]+"
GAP: Final = rb"[ \t,]+"

_PADDING: Final = bytes(16)
_CHUNKS_TRIED: Final = 16
_NUMBER: Final = re.compile(rb"(?i)\d|\b[a-f]{4,}\b")
# A comment, or one of valgrind's messages: ==PID==, --PID-- or **PID**, perhaps with a time.
_NOTE: Final = re.compile(rb"#|==|--|\*\*(?:[\d:.]+ )?[1-9]\d{0,6}\*\*(?!\S)")
_CELL_ERROR: Final = re.compile(rb"#(?:N/A|(?:DIV/0|NAME|NULL|NUM|REF|VALUE)[!?])")


@mypyc_attr(allow_interpreted_subclasses=True)
class TextReader(Reader):
    """Reads a chunk of whole lines at a time, each ended by a plain newline.

    Zero bytes follow the last line, so a parser may look ahead.
    """

    takes: ClassVar[tuple[str, ...]] = ("skip_lines",)
    allows_heading: ClassVar[bool] = False  # lines with no number may come before the records

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.data = b""
        self.position: i64 = 0
        self.end: i64 = 0
        self.line: i64 = 1  # the number of the line at `position`
        self.rest = b""
        self.value: u64 = 0  # of the number last scanned
        self.base: i64 = replay.base or 16  # of numbers without 0x
        self.enough: i64 = 0  # `read` stops when its batch has this many

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Take the record that starts at `data[i]`, and return where it ends."""
        raise NotImplementedError

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Speed: take lines in their usual form, and stop at the first that may be anything else.

        It writes into the batch's vectors, up to BATCH, and counts the lines in `line`.
        """
        return i

    def may_hold_record(self, line: bytes) -> bool:
        """Whether leaving out this bad line might lose a record."""
        return _NUMBER.search(line) is not None

    def read(self, batch: Batch) -> bool:
        if self.position == self.end and not self.next_chunk():
            return False
        batch.make_room(BATCH)
        data, i = self.data, self.position
        self.enough = min(batch.count + self.last_record - self.n_records, i64(BATCH))
        while batch.count < self.enough:
            i = self.parse_regular(data, i, batch)
            if i == self.end or batch.count >= self.enough:
                break
            i = self.parse_any(data, i, batch)
        self.position = i
        return True

    def parse_any(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Take what starts at `data[i]`: a record, a note, a blank line or a bad one."""
        count = batch.count
        try:
            return self._parse_unless_note(data, i, batch)
        except BadLine as error:
            line = data[i : data.index(b"\n", i)]
            heading = self.allows_heading and not (
                self.gave_any or count or self.may_hold_record(line)
            )
            if not heading and line.strip(b' \t,;"'):  # which is a spreadsheet's empty row
                if not self.replay.skip_bad:
                    raise BadLine(
                        error.place, f"{error.message}; {self._advice(data, i)}"
                    ) from None
                self.tally.n_skipped += 1
        batch.count = count
        return self.skip_line(data, i)

    def _advice(self, data: bytes, i: i64) -> str:
        if self._only_harmless_follow(data, i):
            return "give --skip-bad to leave out the lines that are not records"
        if self.allocates:
            return "mend the line"
        return "mend the line, or say how to read it with --columns, --base or --skip-lines"

    def _parse_unless_note(self, data: bytes, i: i64, batch: Batch) -> i64:
        i = skip_blanks(data, i)
        c: i64 = data[i]
        if c == NEWLINE or (c < 65 and not 48 <= c <= 57 and self.is_note(data, i)):
            return self.skip_line(data, i)
        if c == 0xEF and data[i : i + 3] == BYTE_ORDER_MARK:
            return i + 3
        return self.parse(data, i, batch)

    def is_note(self, data: bytes, i: i64) -> bool:
        return _is_note(data[i : i + 32])

    def _only_harmless_follow(self, data: bytes, i: i64) -> bool:
        """Whether skipping would lose no record in the next few MiB. It spoils the reader."""
        scratch = Batch()
        for _ in range(_CHUNKS_TRIED):
            while i < self.end:
                scratch.clear()
                try:
                    i = self._parse_unless_note(data, i, scratch)
                except BadLine:
                    if self.may_hold_record(data[i : data.index(b"\n", i)]):
                        return False
                    i = self.skip_line(data, i)
            if not self.next_chunk():
                break
            data, i = self.data, self.position
        return True

    def next_chunk(self) -> bool:
        """Read on, past any of the lines that `skip_lines` leaves out. False at the end."""
        more = self._read_chunk()
        while self.line <= self.replay.skip_lines and self.position < self.end:
            self.position = self.skip_line(self.data, self.position)
        return more

    def _read_chunk(self) -> bool:
        pieces = [self.rest]
        while True:
            piece = self.file.read_text(CHUNK_BYTES, self.line)
            cut = piece.rfind(b"\n") + 1 or piece.rfind(b"\r", 0, -1) + 1
            if cut or not piece:
                break
            pieces.append(piece)
            if len(pieces) * CHUNK_BYTES > MAX_LINE_BYTES:
                message = f"a line is over {MAX_LINE_BYTES >> 20} MiB; is this a text trace?"
                raise InputError(Place(self.replay.path, self.line, 1), message)
        lines = memoryview(piece)[:cut] if piece else b"\n"
        self.data = plain_text(b"".join([*pieces, lines, _PADDING]))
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

    def number(self, data: bytes, i: i64, base: i64) -> i64:
        """The same for a number in `base`, or in hex if it has 0x."""
        if base == 16 or has_0x(data, i):
            return self.hex(data, i)
        if base == 10:
            return self.decimal(data, i)
        end = start = i + 2 * i64(data[i] == 48 and data[i + 1] | 32 == 98)  # 0b
        while data[end] | 1 == 49:
            end += 1
        if end == start:
            raise self.bad(data, i, "expected a binary number")
        self._long_number(data, start, end, 2)
        return end

    def _long_number(self, data: bytes, i: i64, end: i64, base: int) -> None:
        value = int(b"0" + data[i:end].lstrip(b"0")[:70], base)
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
        if kind & self.replay.kinds == 0:  # it will be left out, so it need not fit
            batch.add(0, 1, kind)
            return
        if size == 0 or not self.replay.split:
            size = 1
        if size > MAX_ACCESS_BYTES:
            raise self.bad(self.data, i, f"the size is over {MAX_ACCESS_BYTES >> 20} MiB")
        address = self.narrowed(address)
        if address > self.top:
            raise self.out_of_range(i, int(address))
        if size - 1 > self.top - address:
            raise self.out_of_range(i, int(address) + int(size) - 1)
        batch.add(address, i64(size), kind)

    def address_of(self, i: i64, page: u64, shift: u64) -> u64:
        """The first address of the page whose number starts at `data[i]`."""
        if page > u64(0xFFFFFFFFFFFFFFFF) >> shift:
            raise self.out_of_range(i, int(page) << int(shift))
        return page << shift

    def out_of_range(self, i: i64, address: int) -> InputError:
        """This is never skipped: the line is good, and the config is what must change."""
        return InputError(self._place(self.data, i), self.too_wide(address))

    def bad(self, data: bytes, i: i64, problem: str) -> InputError:
        """What to raise for a line that is wrong at `data[i]`."""
        place = self._place(data, i)
        shown = data[i - min(place.column - 1, 40) : min(data.index(b"\n", i), i + 40)]
        text = shown.decode(errors="replace").strip()
        if b"\0" in shown and self.line == 1:
            return InputError(place, NOT_TEXT)
        return BadLine(place, f"{problem}: {text!r}")

    def _place(self, data: bytes, i: i64) -> Place:
        return Place(self.replay.path, self.line, i - data.rfind(b"\n", 0, i))


def skip_blanks(data: bytes, i: i64) -> i64:
    while data[i] == SPACE or data[i] == 9:
        i += 1
    return i


def has_0x(data: bytes, i: i64) -> bool:
    return data[i] == 48 and data[i + 1] | 32 == 120


def content_lines(sample: bytes, most: int = 500) -> list[bytes]:
    """The first lines of a sample that are neither blank nor notes, stripped."""
    lines: list[bytes] = []
    for line in BytesIO(sample):
        line = line.strip()
        if line and not _is_note(line):
            lines.append(line)
            if len(lines) == most:
                break
    return lines


def mostly(pattern: bytes, sample: bytes) -> bool:
    """Whether at least half of a sample's first lines match, so that a bad one hides nothing."""
    lines, regex = content_lines(sample), re.compile(pattern, re.IGNORECASE)
    return 0 < len(lines) <= 2 * sum([regex.fullmatch(line) is not None for line in lines])


def _is_note(line: bytes) -> bool:
    return _NOTE.match(line) is not None and not _CELL_ERROR.match(line)
