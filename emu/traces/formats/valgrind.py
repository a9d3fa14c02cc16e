# compiled
"""The log of `valgrind --trace-malloc=yes`: lines such as `--4242-- malloc(24) = 0x4D6DCC0`."""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.intmap import IntMap
from emu.traces.allocations import RecordingReader
from emu.traces.operations import MAX_REQUEST
from emu.traces.reader import Replay
from emu.traces.text import NEWLINE, has_0x, skip_blanks
from emu.vm.access import Batch

_RECORD: Final = rb"-- (\w*(alloc|memalign)|free|_Z[nd]\w+)\("

# What a function does, and which of its arguments is the size.
_OTHER: Final = 0
_FREE: Final = 1
_FIRST: Final = 2
_LAST: Final = 3
_PRODUCT: Final = 4
_RESIZE: Final = 5
_FUNCTIONS: Final = {
    **dict.fromkeys([b"free", b"cfree", b"free_sized", b"free_aligned_sized"], _FREE),
    **dict.fromkeys([b"_Zdl", b"_Zda", b"__builtin_delete", b"__builtin_vec_delete"], _FREE),
    **dict.fromkeys([b"malloc", b"valloc", b"pvalloc"], _FIRST),
    **dict.fromkeys([b"_Znw", b"_Zna", b"__builtin_new", b"__builtin_vec_new"], _FIRST),
    **dict.fromkeys([b"memalign", b"posix_memalign", b"aligned_alloc"], _LAST),
    **dict.fromkeys([b"realloc", b"reallocarray", b"reallocf"], _RESIZE),
    b"calloc": _PRODUCT,
}


@final
class _Process:
    def __init__(self) -> None:
        self.live = IntMap()
        # The call whose result has yet to come, which may be on a later line.
        self.function: i64 = _OTHER
        self.old: i64 = 0
        self.size: i64 = 0


@final
class Valgrind(RecordingReader):
    summary: ClassVar[str] = "Allocations, as `valgrind --trace-malloc=yes` logs them."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.processes: dict[int, _Process] = {}
        self.process = _Process()
        self.pid: i64 = -1
        self.arguments: list[int] = []

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return re.search(_RECORD, sample) is not None

    def _parse_any(self, data: bytes, i: i64, batch: Batch) -> i64:
        """Records start with `--`, which in other formats marks a line to skip."""
        return self.parse(data, i, batch)

    def parse_line(self, data: bytes, i: i64, end: i64, batch: Batch) -> None:
        """Whatever is not a record is valgrind's or the program's own output."""
        i = self._after_prefix(data, i, end)
        while i < end:
            i = skip_blanks(data, i)
            if data[i] == 61 and data[i + 1] == 32:  # =
                self._number(data, skip_blanks(data, i + 1))
                self._finish(batch, self.name())
                return
            i = self._call(data, i, end, batch)

    def _after_prefix(self, data: bytes, i: i64, end: i64) -> i64:
        """Pass `PID-- `, and turn to that process. Returns `end` if there is none."""
        while i < end and not (data[i] == 45 and data[i + 1] == 45):
            i += 1
        i += 2
        pid: i64 = 0
        while i < end and (48 <= data[i] <= 58 or data[i] == 46 or data[i] == 32):
            pid = (pid * 10 + data[i] - 48) & 0xFFFFFFFFFF if 48 <= data[i] <= 57 else 0
            i += 1
        if i >= end or pid == 0 or data[i] != 45 or data[i + 1] != 45:
            return end
        if pid != self.pid:
            self.pid = pid
            self.process = self.processes.setdefault(pid, _Process())
            self.live = self.process.live
        return i + 2

    def _call(self, data: bytes, start: i64, end: i64, batch: Batch) -> i64:
        i = start
        while data[i] > 64 or 48 <= data[i] <= 57:
            i += 1
        name = data[start : start + 4] if data[start + 1] == 90 else data[start:i]  # _Z...
        function: i64 = _FUNCTIONS.get(name, _OTHER)
        if function == _OTHER or data[i] != 40:
            return end
        i = self._arguments(data, i + 1, 2 if function >= _PRODUCT else 1)
        process, arguments = self.process, self.arguments
        if process.function == _PRODUCT:  # it overflowed, and so has no result
            self._finish(batch, 0)
        process.function = _OTHER  # a realloc that makes another call has handed over to it
        if function == _FREE:
            self.released(batch, arguments[0])
            return i
        size = arguments[0] if function == _FIRST else arguments[-1]
        if function == _PRODUCT or (function == _RESIZE and len(arguments) == 3):
            size *= arguments[-2]
        process.function = function
        process.old = arguments[0] if function == _RESIZE else 0
        process.size = min(size, MAX_REQUEST)
        return i

    def _arguments(self, data: bytes, i: i64, least: int) -> i64:
        """Read the numbers up to the closing bracket, passing labels such as `size`."""
        self.arguments = []
        while data[i] != 41:
            if data[i] == NEWLINE:
                raise self.bad(data, i, "expected a closing bracket")
            if 48 <= data[i] <= 57:
                is_address = has_0x(data, i)
                i = self._number(data, i)
                self.arguments.append(self.name() if is_address else self.request())
            else:
                i += 1
        if len(self.arguments) < least:
            raise self.bad(data, i, "expected another argument")
        return i + 1

    def _number(self, data: bytes, i: i64) -> i64:
        return self.hex(data, i) if has_0x(data, i) else self.decimal(data, i)

    def _finish(self, batch: Batch, result: i64) -> None:
        process = self.process
        if process.function == _OTHER:
            return
        if result != 0:
            self.resized(batch, process.old, result, process.size)
        elif process.old != 0 and process.size == 0:
            self.released(batch, process.old)
        else:
            self.failed(batch, process.size)
        process.function = _OTHER
