# compiled
"""An address and R or W, `0041f7a0 R`, as in many courses. The letter may come first: `l 0x10`."""

import re
from typing import ClassVar, Final, final

from librt.strings import read_u32_le
from mypy_extensions import i64

from emu.traces.columns import BASE_NAMES, surely_hex
from emu.traces.digits import SAFE_HEX_DIGITS, scan_hex
from emu.traces.text import GAP, HEX, NEWLINE, SPACE, TextReader, content_lines, mostly
from emu.vm.access import BATCH, READ, SIZE_SHIFT, WRITE, Batch

_KINDS: Final = {ord("r"): READ, ord("l"): READ, ord("w"): WRITE, ord("s"): WRITE}
_RECORD: Final = rb"(?:(%s)%s[rwls]|[rwls]%s(%s))[ \t,]*(?:#.*)?" % (HEX, GAP, GAP, HEX)
_READ_TAIL: Final = NEWLINE << 16 | 82 << 8 | SPACE
_WRITE_TAIL: Final = NEWLINE << 16 | 87 << 8 | SPACE
_LONGER: Final = re.compile(
    rb"(?im)^[ \t]*(?:%s%s[rwls]|[rwls]%s%s)%s\w" % (HEX, GAP, GAP, HEX, GAP)
)


def addresses_of(sample: bytes) -> list[bytes]:
    """As they are written. There are none unless the sample has this format's two fields."""
    lines = b"\n".join(content_lines(sample))
    if not mostly(_RECORD, lines) or _LONGER.search(lines):
        return []
    return [first or second for first, second in re.findall(b"(?im)^%s$" % _RECORD, lines)]


@final
class Rw(TextReader):
    summary: ClassVar[str] = "A hex address and R or W (or L or S), in either order."
    needs_page_size: ClassVar[bool] = False
    takes: ClassVar[tuple[str, ...]] = ("base", "skip_lines")
    allows_heading: ClassVar[bool] = True

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return surely_hex(addresses_of(sample))

    def describe(self) -> str:
        return f"{BASE_NAMES[self.base]} addresses, each read or written"

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        if self.base != 16:
            return i
        addresses = batch.addresses
        attributes = batch.attributes
        n = batch.count
        top = self.top
        while n < BATCH:
            address, end = scan_hex(data, i)
            tail = i64(read_u32_le(data, end)) & 0xFFFFFF
            kind = i64(tail == _READ_TAIL) * READ + i64(tail == _WRITE_TAIL) * WRITE
            if kind == 0 or address > top or not 0 < end - i <= SAFE_HEX_DIGITS:
                break
            addresses[n] = address
            attributes[n] = 1 << SIZE_SHIFT | kind
            n += 1
            i = end + 3
        self.line += n - batch.count
        batch.count = n
        return i

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        kind: i64 = _KINDS.get(data[i] | 32, 0)
        start = i
        if kind != 0:
            start = self.gap(data, i + 1, "a record such as '0041f7a0 R'")
        i = self.number(data, start, self.base)
        if kind == 0:
            i = self.gap(data, i, "a space and R or W")
            kind = _KINDS.get(data[i] | 32, 0)
            if kind == 0:
                raise self.bad(data, i, "expected R or W")
            i += 1
        self.emit(batch, start, self.value, 1, kind)
        return self.end_line(data, i)
