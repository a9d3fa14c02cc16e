# compiled
"""The output of `valgrind --tool=lackey --trace-mem=yes`: lines such as ` L 0010ab50,8`."""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.traces.reader import NEWLINE, TextReader, skip_blanks
from emu.vm.backlog import FETCH, READ, WRITE, Batch

_RECORD: Final = re.compile(rb"^[ \t]*[ILSM][ \t]+(0x)?[0-9a-f]+[ \t]*,[ \t]*\d", re.I | re.M)


@final
class Lackey(TextReader):
    summary: ClassVar[str] = "Valgrind lackey. A modify (M) is one access, which writes."

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return _RECORD.search(sample) is not None

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        i = skip_blanks(data, i)
        letter = data[i] | 32
        kind = FETCH if letter == 105 else READ if letter == 108 else WRITE  # i, l; else s or m
        if (kind == WRITE and letter != 115 and letter != 109) or data[i + 1] > 32:
            return self._other_line(data, i)
        start = skip_blanks(data, i + 1)
        i = skip_blanks(data, self.hex(data, start))
        address = self.value
        if data[i] != 44:
            raise self.bad(data, i, "expected a comma and a size")
        i = self.decimal(data, skip_blanks(data, i + 1))
        self.emit(batch, start, address, self.value, kind)
        return self.end_line(data, i)

    def _other_line(self, data: bytes, i: i64) -> i64:
        """A blank line, one of valgrind's messages, or the start of a superblock."""
        if data[i] != NEWLINE and data[i : i + 2].upper() not in (b"==", b"--", b"**", b"SB"):
            raise self.bad(data, i, "expected a lackey record such as ' L 0010ab50,8'")
        return self.skip_line(data, i)
