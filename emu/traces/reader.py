# compiled
"""What a trace reader is, and the line-by-line machinery that the text formats share."""

from typing import IO, ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr, u8, u64

from emu.base.errors import InputError, Place
from emu.base.plugins import Family
from emu.traces.files import open_trace, read_trace
from emu.vm.backlog import ALL_RIGHTS, BATCH, MAX_ACCESS_BYTES, Batch, Source

FORMATS: Final = Family("trace format", "emu.traces.formats", "emu.traces.reader:Reader")

CHUNK_BYTES: Final = 1 << 18
MAX_LINE_BYTES: Final = 1 << 26

NEWLINE: Final = 10
NOT_A_DIGIT: Final = 16
# By byte: its value as a hex digit.
DIGITS: Final = vec[u8](
    [int(chr(c), 16) if chr(c) in "0123456789abcdefABCDEF" else NOT_A_DIGIT for c in range(256)]
)


@final
class Replay:
    """How to turn a trace's records into accesses."""

    def __init__(
        self,
        path: str,
        address_bits: int,
        page_shift: int,
        kinds: i64 = ALL_RIGHTS,
        split: bool = True,
    ) -> None:
        self.path = path
        self.address_bits = address_bits
        self.page_shift = page_shift
        self.kinds = kinds  # the others are left out
        self.split = split  # if not, each access is of one byte


@mypyc_attr(allow_interpreted_subclasses=True)
class Reader(Source):
    summary: ClassVar[str] = ""

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.top: u64 = (1 << replay.address_bits) - 1
        self.file: IO[bytes] = open_trace(replay.path)

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """Whether a file that starts with these whole lines could be in this format."""
        return False

    def close(self) -> None:
        self.file.close()

    def too_wide(self, address: int) -> str:
        bits = address.bit_length()
        fix = f"set mmu.address_bits to {bits} or more" if bits <= 64 else "the most is 64"
        have = self.replay.address_bits
        return f"address {address:#x} needs {bits} bits, and mmu.address_bits is {have}; {fix}"


@mypyc_attr(allow_interpreted_subclasses=True)
class TextReader(Reader):
    """Reads whole lines a chunk at a time. `data` always ends with a newline."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.data = b""
        self.position: i64 = 0
        self.line: i64 = 1  # the number of the line at `position`
        self.rest = b""
        self.at_start = True
        self.value: u64 = 0  # of the number last scanned

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Take one record or skipped line from `data[i]` on, and return where the next starts.

        It must add 1 to `line` for each newline that it passes.
        """
        raise NotImplementedError

    def fill(self, batch: Batch) -> bool:
        if self.position == len(self.data) and not self._next_chunk():
            return False
        data = self.data
        i, end = self.position, len(data)
        while i < end and batch.count < BATCH:
            i = self.parse(data, i, batch)
        self.position = i
        return True

    def _next_chunk(self) -> bool:
        pieces = [self.rest]
        while True:
            piece = read_trace(self.file, self.replay.path, CHUNK_BYTES, self.line)
            cut = piece.rfind(b"\n") + 1
            if cut or not piece:
                break
            pieces.append(piece)
            if len(pieces) * CHUNK_BYTES > MAX_LINE_BYTES:
                message = f"a line is over {MAX_LINE_BYTES >> 20} MiB; is this a text trace?"
                raise InputError(Place(self.replay.path, self.line, 1), message)
        self.data = b"".join([*pieces, piece[:cut] if piece else b"\n"])
        self.rest = piece[cut:]
        self.position = 3 if self.at_start and self.data.startswith(b"\xef\xbb\xbf") else 0
        self.at_start = False
        return bool(piece) or len(self.data) > 1

    def hex(self, data: bytes, i: i64) -> i64:
        """Scan a hex number, with or without 0x, into `value`. Returns where it ends."""
        if data[i] == 48 and data[i + 1] | 32 == 120:
            i += 2
        start = i
        digits = DIGITS
        value: u64 = 0
        digit = u64(digits[data[i]])
        while digit != NOT_A_DIGIT:
            if value >> 60:
                raise self.bad(data, start, "the number is wider than 64 bits")
            value = value << 4 | digit
            i += 1
            digit = u64(digits[data[i]])
        if i == start:
            raise self.bad(data, i, "expected a hex number")
        self.value = value
        return i

    def decimal(self, data: bytes, i: i64) -> i64:
        """Scan a decimal number into `value`. Returns where it ends."""
        start = i
        value: u64 = 0
        while 48 <= data[i] <= 57:
            digit = u64(data[i] - 48)
            if value >= 1844674407370955161 and (value > 1844674407370955161 or digit > 5):
                raise self.bad(data, start, "the number is wider than 64 bits")
            value = value * 10 + digit
            i += 1
        if i == start:
            raise self.bad(data, i, "expected a decimal number")
        self.value = value
        return i

    def end_line(self, data: bytes, i: i64) -> i64:
        """Pass the end of a line on which nothing but blanks is left."""
        i = skip_blanks(data, i)
        if data[i] != NEWLINE:
            raise self.bad(data, i, "expected the end of the line")
        self.line += 1
        return i + 1

    def skip_line(self, data: bytes, i: i64) -> i64:
        while data[i] != NEWLINE:
            i += 1
        self.line += 1
        return i + 1

    def emit(self, batch: Batch, i: i64, address: u64, size: u64, kind: i64) -> None:
        """Add the access whose address starts at `data[i]`."""
        replay = self.replay
        if kind & replay.kinds == 0:
            return
        if size == 0 or not replay.split:
            size = 1
        if size > MAX_ACCESS_BYTES:
            raise self.bad(self.data, i, f"the size is over {MAX_ACCESS_BYTES >> 20} MiB")
        if address > self.top or size - 1 > self.top - address:
            raise self.bad(self.data, i, self.too_wide(int(address) + int(size) - 1))
        batch.add(address, i64(size), kind)

    def bad(self, data: bytes, i: i64, problem: str) -> InputError:
        start = data.rfind(b"\n", 0, i) + 1
        shown = data[max(start, i - 40) : min(data.index(b"\n", i), i + 40)]
        if b"\0" in shown:
            problem = "this is binary or UTF-16 data; save the trace as UTF-8 text"
        text = shown.decode(errors="replace").strip()
        return InputError(Place(self.replay.path, self.line, i - start + 1), f"{problem}: {text!r}")


def skip_blanks(data: bytes, i: i64) -> i64:
    """Pass spaces, tabs and the CR of a CRLF."""
    c = data[i]
    while c == 32 or c == 9 or c == 13:
        i += 1
        c = data[i]
    return i
