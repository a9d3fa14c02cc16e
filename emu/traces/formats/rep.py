# compiled
"""The traces of the CS:APP malloc lab: a header, then `a ID BYTES`, `r ID BYTES` and `f ID`."""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.errors import InputError, Place
from emu.traces.allocations import AllocationReader
from emu.traces.reader import Replay
from emu.traces.text import NEWLINE, SPACE, content_lines, skip_blanks

_START: Final = rb"(?i)(\d+\s+){2,4}([ar]\s+\d+\s+\d|f\s+-?\d)|(\d+\s+){4}[ar]\s"
_A: Final = 97
_F: Final = 102
_R: Final = 114


@final
class Rep(AllocationReader):
    summary: ClassVar[str] = "CS:APP malloc lab allocations, under any of its four headers."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.header: list[int] = []
        self.n_ids: i64 = -1  # until the header has ended
        self.n_promised: i64 = 0
        self.n_operations: i64 = 0
        self.size: i64 = -1  # the last that was read
        self.nulls: set[int] = set()  # the ids that were resized to nothing

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return re.match(_START, b" ".join(content_lines(sample, 8))) is not None

    def finish(self) -> None:
        if self.n_ids < 0:
            self._end_header()
        if self.n_operations < self.n_promised and not self.replay.skip_bad:
            message = (
                f"the header promises {self.n_promised:,} operations, and there are "
                f"{self.n_operations:,}; copy the trace again, or mend the header"
            )
            raise InputError(Place(self.replay.path, 1, 1), message)

    def parse_operation(self, data: bytes, i: i64) -> i64:
        if self.n_ids < 0 and 48 <= data[i] <= 57:
            i = self._word_end(data, self.decimal(data, i))
            self.header.append(self.request())
        else:
            if self.n_ids < 0:
                self._end_header()
            if self.n_operations == self.n_promised:  # where the lab's driver stops
                self.tally.n_ignored += 1
                return self.skip_line(data, i)
            i = self._operation(data, i)
            self.n_operations += 1
        if data[i] == NEWLINE:
            self.line += 1
            return i + 1
        return i

    def _word_end(self, data: bytes, i: i64) -> i64:
        """This comes before a record takes effect, since a bad one may be skipped."""
        if data[i] > SPACE:
            raise self.bad(data, i, "expected a blank or the end of the line")
        return i

    def _end_header(self) -> None:
        if len(self.header) not in (2, 4):
            message = (
                f"the header has {len(self.header)} numbers; write the counts of ids and of "
                "operations, alone or as the middle two of four"
            )
            raise InputError(Place(self.replay.path, 1, 1), message)
        middle = len(self.header) // 2
        self.n_ids, self.n_promised = self.header[middle - 1], self.header[middle]

    def _operation(self, data: bytes, i: i64) -> i64:
        letter: i64 = data[i] | 32
        if (letter != _A and letter != _F and letter != _R) or data[i + 1] > SPACE:
            raise self.bad(data, i, "expected `a ID BYTES`, `r ID BYTES` or `f ID`")
        start = skip_blanks(data, i + 1)
        if letter == _F and data[start] == 45 and data[start + 1] == 49:  # -1 is null
            return self._word_end(data, start + 2)
        i = self._word_end(data, self.decimal(data, start))
        name = self.request()
        if name >= self.n_ids:
            raise self.bad(data, start, f"the header allows only ids below {self.n_ids}")
        if letter == _F:
            if not self.freed(self.detach(name)) and name not in self.nulls:
                raise self.bad(data, start, "no live block has this id")
            return i
        i = skip_blanks(data, i)
        if data[i] != NEWLINE or self.size < 0:  # the lab's driver takes the last for a missing one
            i = self._word_end(data, self.decimal(data, i))
            self.size = self.request()
        if letter == _R and self.size == 0:
            self.freed(self.detach(name))
            self.nulls.add(name)
        elif letter == _R:
            self.resized(self.live.get(name), name, self.size)
        elif self.live.get(name) < 0:
            self.allocated(name, self.size)
        else:
            raise self.bad(data, start, "a live block already has this id")
        return i
