# compiled
"""The log of glibc's mtrace(): lines such as `@ ./prog:[0x1284] + 0x564b5690c0b0 0x18`."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.traces.allocations import LogReader
from emu.traces.reader import Replay
from emu.traces.text import HEX, SPACE, mostly

_RECORD: Final = rb"= (Start|End)|(.* )?([-<]|[+>!] (0x[0-9a-f]+|\(nil\))) +" + HEX
_ALLOC: Final = 43  # +
_FREE: Final = 45  # -
_OLD: Final = 60  # <
_NEW: Final = 62  # >
_FAILED: Final = 33  # !


@final
class Mtrace(LogReader):
    summary: ClassVar[str] = "Allocations, as glibc's mtrace() logs them."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.old: i64 = 0  # the address on the first of a realloc's two lines

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return mostly(_RECORD, sample)

    def parse_line(self, data: bytes, i: i64, end: i64) -> None:
        """From the right, since the caller's file name may hold anything."""
        if data[i] == 61:  # = Start, or = End
            return
        last = _word_before(data, i, end)
        middle = _word_before(data, i, last)
        sign = _sign(data, middle)
        if sign == _FREE:
            self.released(self._address(data, last))
        elif sign == _OLD:
            self.old = self._address(data, last)
        else:
            self._sized(data, _word_before(data, i, middle), middle, last)

    def _sized(self, data: bytes, at: i64, address_at: i64, size_at: i64) -> None:
        sign = _sign(data, at)
        if (sign != _ALLOC and sign != _NEW and sign != _FAILED) or at == address_at:
            raise self.bad(data, at, "expected an mtrace record such as '+ 0x8049a68 0x14'")
        address = self._address(data, address_at)
        self._whole_word(data, size_at)
        if sign == _FAILED or address == 0:
            self.failed(self.request())
        elif sign == _ALLOC:
            self.allocated(address, self.request())
        else:
            self.resized(self.detach(self.old), address, self.request())
            self.old = 0

    def _address(self, data: bytes, i: i64) -> i64:
        if data[i] == 40 and data[i : i + 5] == b"(nil)":
            return 0
        self._whole_word(data, i)
        return self.name()

    def _whole_word(self, data: bytes, i: i64) -> None:
        if data[self.hex(data, i)] > SPACE:
            raise self.bad(data, i, "expected a hex number")


def _word_before(data: bytes, start: i64, i: i64) -> i64:
    while i > start and data[i - 1] <= SPACE:
        i -= 1
    while i > start and data[i - 1] > SPACE:
        i -= 1
    return i


def _sign(data: bytes, i: i64) -> i64:
    """The word's character, if it has but one."""
    if data[i + 1] > SPACE:
        return 0
    return data[i]
