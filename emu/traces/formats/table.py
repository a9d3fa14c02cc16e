# compiled
"""One access on each line, in fields that the user names: `--columns process,op,address`."""

from typing import ClassVar, Final

from librt.strings import read_u16_le, read_u64_le
from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.traces.columns import BASE_NAMES, COLUMNS, OPS, base_of
from emu.traces.digits import SAFE_HEX_DIGITS, scan_decimal, scan_hex
from emu.traces.reader import Replay
from emu.traces.text import COMMA, NEWLINE, SPACE, TextReader, skip_blanks
from emu.vm.access import BATCH, READ, SIZE_SHIFT, Batch

# A field's role is its place in COLUMNS.
_ADDRESS: Final = 0
_PAGE: Final = 1
_PC: Final = 2
_SIZE: Final = 3
_OP: Final = 4
_PROCESS: Final = 5
_THREAD: Final = 6
_IGNORED: Final = 7

_QUOTE: Final = 34
_COLON: Final = 58
_SEMICOLON: Final = 59
_BAR: Final = 124
_0X: Final = 120 << 8 | 48
_LETTER_BITS: Final = 0x40404040404040  # each, moved one down, makes its letter lower case
_MOST_PACKED: Final = 20  # roles
_LONGEST_KEY: Final = 7  # bytes
_LARGEST_USUAL: Final = 1 << 16  # size


def _key(word: bytes) -> i64:
    """A short word as a number, its first byte lowest."""
    return int.from_bytes(word, "little") if len(word) <= _LONGEST_KEY else ABSENT


def _by_letter() -> vec[i64]:
    return vec[i64]([OPS.get(bytes([c]).lower(), 0) for c in range(256)])


def _by_word() -> IntMap:
    kinds = IntMap()
    for word, kind in OPS.items():
        if word.isalpha():
            kinds.put(_key(word), kind)
    return kinds


_BY_LETTER: Final = _by_letter()
_BY_WORD: Final = _by_word()


class Table(TextReader):
    summary: ClassVar[str] = "One access on each line, in the fields that `--columns` names."
    needs_page_size: ClassVar[bool] = False
    takes: ClassVar[tuple[str, ...]] = ("columns", "base", "skip_lines")
    allows_heading: ClassVar[bool] = True

    def __init__(self, replay: Replay) -> None:
        columns, base = self.layout(replay)  # it may refuse, so no file is open yet
        super().__init__(replay)
        self.columns = columns
        self.base = base
        self.roles: Final = vec[i64]([COLUMNS.index(name) for name in columns])
        # Speed: 3 bits each, the first lowest, below a 1. With 0, `parse` takes every line.
        self.packed_roles: i64 = 0
        if len(columns) <= _MOST_PACKED and base != 2 and self.top > 2 * _LARGEST_USUAL:
            packed = [COLUMNS.index(name) << 3 * i for i, name in enumerate(columns)]
            self.packed_roles = sum(packed) | 1 << 3 * len(columns)
        self.names_pages = "page" in columns
        self.has_owners = "process" in columns or "thread" in columns
        self.has_pcs = "pc" in columns
        self.shift: u64 = replay.page_shift if self.names_pages else 0
        self.keys: Final = vec[i64]([ABSENT] * len(COLUMNS))  # by role: the owner's fields
        self.start: i64 = 0  # in the batch, of the accesses that are being read

    def layout(self, replay: Replay) -> tuple[tuple[str, ...], int]:
        """The columns, and the base of their numbers."""
        return replay.columns, replay.base or base_of(replay)

    def describe(self) -> str:
        numbers = "page numbers" if self.names_pages else "addresses"
        return f"columns {','.join(self.columns)}, with {BASE_NAMES[self.base]} {numbers}"

    def read(self, batch: Batch) -> bool:
        self.start = batch.count
        batch.has_pcs = self.has_pcs
        return super().read(batch)

    def parse_regular(self, data: bytes, i: i64, batch: Batch) -> i64:
        addresses, attributes, pcs = batch.addresses, batch.attributes, batch.pcs
        keys, by_letter = self.keys, _BY_LETTER
        n, base, shift = batch.count, self.base, self.shift
        if self.packed_roles == 0:
            return i
        highest = (self.top >> shift) - (_LARGEST_USUAL >> shift)
        while n < BATCH:
            at, roles = i, self.packed_roles
            number: u64 = 0
            size: u64 = 1
            kind: i64 = READ
            after: i64 = 0
            while True:
                two = i64(read_u16_le(data, at))
                while two & 0xFF == SPACE:
                    at += 1
                    two = i64(read_u16_le(data, at))
                role, start = roles & 7, at
                if role <= _SIZE:
                    if two == _0X:
                        start += 2
                        value, at = scan_hex(data, start)
                    elif base == 16 and role != _SIZE:
                        value, at = scan_hex(data, at)
                    else:
                        value, at = scan_decimal(data, at)
                    if not 0 < at - start <= SAFE_HEX_DIGITS:
                        break
                    after = data[at]
                    if role <= _PAGE:
                        number = value
                    elif role == _SIZE:
                        size = value
                    else:
                        pcs[n] = value
                        at += i64(after == _COLON)
                        after = data[at]
                elif role == _OP and two >> 8 <= COMMA:
                    kind, after = by_letter[two & 0xFF], two >> 8
                    at += 1
                else:
                    after = two & 0xFF
                    while after > COMMA and after != _SEMICOLON and after != _BAR:
                        at += 1
                        after = data[at]
                    if at == start or (role != _IGNORED and at - start > _LONGEST_KEY):
                        break
                    if role != _IGNORED:
                        key = i64(read_u64_le(data, start) & (u64(1) << u64(8 * (at - start))) - 1)
                        if role == _OP:
                            kind = _BY_WORD.get(key | (key & _LETTER_BITS) >> 1)
                        elif key != keys[role]:
                            break
                if after != SPACE and after != COMMA and after != 9:
                    if after == NEWLINE:
                        roles >>= 3
                    break
                roles >>= 3
                if roles == 1:
                    break
                at += 1
            if roles != 1 or kind <= 0 or number > highest:
                break
            if not 0 < size <= _LARGEST_USUAL:
                break
            while after != NEWLINE:
                at += 1
                after = data[at]
            addresses[n] = number << shift
            attributes[n] = i64(size) << SIZE_SHIFT | kind
            n += 1
            i = at + 1
        self.line += n - batch.count
        batch.count = n
        return i

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        number: u64 = 0
        pc: u64 = 0
        size: u64 = 1
        kind: i64 = READ
        process = thread = b""
        at = number_at = i
        for role in self.roles:
            start, end, at = self._field(data, at)
            if start == end and role != _IGNORED:
                raise self.bad(data, start, f"the line has no {COLUMNS[role]}")
            if role == _OP:
                kind = OPS.get(data[start:end].lower(), 0)
                if kind == 0:
                    raise self.bad(data, start, "expected an op such as R, W or I")
            elif role == _PROCESS:
                process = data[start:end]
            elif role == _THREAD:
                thread = data[start:end]
            elif role == _SIZE:
                size = self._number(data, start, end, 10)
            elif role == _PC:
                pc = self._number(data, start, end, self.base)
            elif role != _IGNORED:
                number, number_at = self._number(data, start, end, self.base), start
        if self.has_owners and not self._turn_to(process, thread, batch):
            return i
        self.emit(batch, number_at, self.address_of(number_at, number, self.shift), size, kind)
        batch.pcs[batch.count - 1] = pc
        return self.skip_line(data, at)

    def _field(self, data: bytes, i: i64) -> tuple[i64, i64, i64]:
        """Where the field at `i` starts and ends, without its quotes, and where the next starts."""
        start = end = i + i64(data[i] == _QUOTE)
        if start > i:
            while data[end] != _QUOTE and data[end] != NEWLINE:
                end += 1
        else:
            while data[end] > SPACE and data[end] not in b",;|#":
                end += 1
        i = skip_blanks(data, end + i64(start > i and data[end] == _QUOTE))
        if data[i] in b",;|":
            i = skip_blanks(data, i + 1)
        return start, end, i

    def _number(self, data: bytes, start: i64, end: i64, base: i64) -> u64:
        if self.number(data, start, base) != end - i64(data[end - 1] == _COLON):
            raise self.bad(data, start, f"expected a {BASE_NAMES[base]} number")
        return self.value

    def _turn_to(self, process: bytes, thread: bytes, batch: Batch) -> bool:
        """False if the line must wait for the next batch, since this one is another owner's."""
        owner = process.decode(errors="replace"), thread.decode(errors="replace")
        if owner != self.owner and batch.count > self.start:
            self.enough = batch.count
            return False
        self.owner = owner
        self.keys[_PROCESS], self.keys[_THREAD] = _key(process), _key(thread)
        return True
