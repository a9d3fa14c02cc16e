# compiled
"""The output of `valgrind --tool=lackey --trace-mem=yes`: lines such as ` L 0010ab50,8`."""

import re
from typing import ClassVar, Final, final

from librt.strings import read_u32_le
from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.traces.digits import SAFE_HEX_DIGITS, scan_hex
from emu.traces.reader import ONE_INSTRUCTION, Replay
from emu.traces.text import COMMA, HEX, NEWLINE, SPACE, TextReader, skip_blanks
from emu.vm.access import BATCH, FETCH, READ, SIZE_SHIFT, WRITE, Batch

_RECORD: Final = rb"(?im)^[ \t]*[ILSM][ \t]+" + HEX + rb"[ \t]*,[ \t]*\d"
_LIKE_RECORD: Final = re.compile(rb"(?i)[0-9a-f]{4},|,\s*\d+\W*$|^\W*[ILSM]\W+(?:0x)?[0-9a-f]+")
_ALL: Final = 0xFFFFFFFFFFFFFFFF
_KINDS: Final = {
    ord("i"): FETCH | ONE_INSTRUCTION,
    ord("l"): READ,
    ord("s"): WRITE,
    ord("m"): WRITE,
}


def _usual_starts() -> vec[i64]:
    """By the sum of a line's first two bytes: its first three, above the kind of access."""
    starts = vec[i64]([-1] * 256)
    for start in (b"I  ", b" L ", b" S ", b" M "):
        kind = _KINDS[start.strip().lower()[0]]
        starts[start[0] + start[1]] = int.from_bytes(start, "little") << 8 | kind
    return starts


_STARTS: Final = _usual_starts()


@final
class Lackey(TextReader):
    summary: ClassVar[str] = "Valgrind lackey. A modify (M) is one access, which writes."
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.pc: u64 = 0  # the last fetch's address

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return re.search(_RECORD, sample) is not None

    def may_hold_record(self, line: bytes) -> bool:
        """A program's own output may be mixed in, with any numbers."""
        return _LIKE_RECORD.search(line) is not None

    def read(self, batch: Batch) -> bool:
        more = super().read(batch)
        batch.has_pcs = self.pc != 0
        return more

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        addresses = batch.addresses
        attributes = batch.attributes
        pcs, pc = batch.pcs, self.pc
        starts = _STARTS
        n = batch.count
        highest = self.top - 8
        while n < BATCH:
            head = i64(read_u32_le(data, i))
            start = starts[(head + (head >> 8)) & 0xFF]
            if start >> 8 != head & 0xFFFFFF:
                break
            address, end = scan_hex(data, i + 3)
            tail = i64(read_u32_le(data, end))
            size = (tail >> 8 & 0xFF) - 48
            if tail & 0xFF00FF != NEWLINE << 16 | COMMA or not 1 <= size <= 9:
                break
            if address > highest or not 0 < end - i - 3 <= SAFE_HEX_DIGITS:
                break
            pc ^= (pc ^ address) & u64(start >> 2 & 1) * _ALL  # speed: no branch on FETCH
            pcs[n] = pc
            addresses[n] = address
            attributes[n] = size << SIZE_SHIFT | start & 0xFF
            n += 1
            i = end + 3
        self.line += n - batch.count
        self.pc = pc
        batch.count = n
        return i

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        if data[i] == 83 and data[i + 1] == 66 and data[i + 2] == SPACE:  # SB: a superblock
            return self.skip_line(data, i)
        kind: i64 = _KINDS.get(data[i] | 32, 0)
        if kind == 0 or (data[i + 1] > SPACE and data[i + 1] != COMMA):
            raise self.bad(data, i, "expected a lackey record such as ' L 0010ab50,8'")
        start = self.gap(data, i + 1, "an address")
        i = skip_blanks(data, self.hex(data, start))
        address = self.value
        if data[i] != COMMA:
            raise self.bad(data, i, "expected a comma and a size")
        i = self.decimal(data, skip_blanks(data, i + 1))
        self.emit(batch, start, address, self.value, kind)
        i = self.end_line(data, i)
        if kind & FETCH:
            self.pc = self.narrowed(address)
        batch.pcs[batch.count - 1] = self.pc
        return i
