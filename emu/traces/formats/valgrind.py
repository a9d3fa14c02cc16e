# compiled
"""The log of `valgrind --trace-malloc=yes`: lines such as `--4242-- malloc(24) = 0x4D6DCC0`.

Valgrind writes a call, and then its result. Other threads' calls may come in between, and nothing
says whose a result is. One that follows a call on its line is taken for that call's, and one on a
line of its own for the oldest call's. A wrong choice swaps two blocks, and changes no count.
"""

import re
from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.traces.allocations import MAX_NAME, LogReader
from emu.traces.operations import MAX_REQUEST
from emu.traces.reader import Replay
from emu.traces.text import NEWLINE, has_0x, skip_blanks

_RECORD: Final = rb"-- (\w*(alloc|memalign)|free|_Z[nd]\w+)\("

# What a function does, and which of its arguments is the size.
_OTHER: Final = 0
_FREE: Final = 1
_FIRST: Final = 2
_LAST: Final = 3
_PRODUCT: Final = 4
_RESIZE: Final = 5
_QUERY: Final = 6
_LEAST_ARGUMENTS: Final = (0, 1, 1, 1, 2, 2, 1)
_FUNCTIONS: Final = {
    **dict.fromkeys([b"free", b"cfree", b"free_sized", b"free_aligned_sized"], _FREE),
    **dict.fromkeys([b"_Zdl", b"_Zda", b"__builtin_delete", b"__builtin_vec_delete"], _FREE),
    **dict.fromkeys([b"malloc", b"valloc", b"pvalloc"], _FIRST),
    **dict.fromkeys([b"_Znw", b"_Zna", b"__builtin_new", b"__builtin_vec_new"], _FIRST),
    **dict.fromkeys([b"memalign", b"posix_memalign", b"aligned_alloc"], _LAST),
    **dict.fromkeys([b"realloc", b"reallocarray", b"reallocf"], _RESIZE),
    b"calloc": _PRODUCT,
    b"malloc_usable_size": _QUERY,
}
_MOST_CALLS: Final = 500  # under way at once: valgrind's limit on threads


@final
class _Call:
    """One whose result has yet to come. A realloc holds its block, whose address may be reused."""

    def __init__(self, function: i64, size: i64, old: i64, slot: i64) -> None:
        self.size = size
        self.old = old
        self.slot = slot
        self.resizes_null = function == _RESIZE and old == 0
        self.resizes_to_nothing = old != 0 and size == 0


@final
class _Process:
    def __init__(self) -> None:
        self.live = IntMap()
        self.calls: list[_Call] = []  # the oldest first
        self.handed_over: _Call | None = None  # the last realloc of null that seemed to call malloc


@final
class ValgrindLog(LogReader):
    summary: ClassVar[str] = "Allocations, as `valgrind --trace-malloc=yes` logs them."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.processes: dict[int, _Process] = {}
        self.process = _Process()
        self.pid: i64 = -1
        self.arguments: list[int] = []
        self.last: _Call | None = None  # the call just before, on this line

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return re.search(_RECORD, sample) is not None

    def is_note(self, data: bytes, i: i64) -> bool:
        """Records start with `--`, which in other formats marks a line to skip."""
        return False

    def parse_line(self, data: bytes, i: i64, end: i64) -> None:
        """Whatever is not a record is valgrind's or the program's own output."""
        i = self._after_prefix(data, i, end)
        self.last = None
        while i < end:
            i = skip_blanks(data, i)
            if data[i] == 61 and data[i + 1] == 32:  # =
                i = skip_blanks(data, i + 1)
                self._number(data, i)
                if has_0x(data, i):  # any other is of a query, or of a realloc that called free
                    self._finish(self.name())
                return
            i = self._after_prefix(data, i, end) if data[i] == 45 else self._call(data, i, end)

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
            self.last = None
        return i + 2

    def _call(self, data: bytes, start: i64, end: i64) -> i64:
        i = start
        while data[i] > 64 or 48 <= data[i] <= 57:
            i += 1
        name = data[start : start + 4] if data[start + 1] == 90 else data[start:i]  # _Z...
        function: i64 = _FUNCTIONS.get(name, _OTHER)
        if (
            function == _OTHER or data[i] != 40 or data[i + 1] == 41
        ):  # as in `realloc() with size 0`
            return end
        i = self._arguments(data, i + 1, _LEAST_ARGUMENTS[function])
        self.last = None
        if function == _FREE:
            self._free(self.arguments[0] & MAX_NAME)
        elif function != _QUERY:
            self._request(function, self.arguments)
        return i

    def _free(self, address: i64) -> None:
        """Before 3.21, a realloc to nothing calls free."""
        for call in self.process.calls:
            if call.resizes_to_nothing and call.old == address:
                self.process.calls.remove(call)
                self._free_block(call)
                return
        self.released(address)

    def _request(self, function: i64, arguments: list[int]) -> None:
        size = arguments[0] if function == _FIRST else arguments[-1]
        if function == _PRODUCT or (function == _RESIZE and len(arguments) == 3):
            size *= arguments[-2]
        if size >> 64:  # it overflowed, and so has no result
            self.failed(MAX_REQUEST)
            return
        size, calls = min(size, MAX_REQUEST), self.process.calls
        for call in calls:
            if function == _FIRST and call.resizes_null and call.size == size:
                calls.remove(call)  # before 3.21, a realloc of null calls malloc
                self.process.handed_over = call
                break
        old: i64 = 0
        slot: i64 = ABSENT
        if function == _RESIZE:
            old = arguments[0] & MAX_NAME
            slot = self.detach(old)
        self.last = _Call(function, size, old, slot)
        calls.append(self.last)
        if len(calls) > _MOST_CALLS:
            del calls[0]

    def _arguments(self, data: bytes, i: i64, least: int) -> i64:
        """Read the numbers up to the closing bracket, passing labels such as `size`."""
        self.arguments = []
        while data[i] != 41:
            if data[i] == NEWLINE:
                raise self.bad(data, i, "expected a closing bracket")
            if 48 <= data[i] <= 57:
                i = self._number(data, i)
                self.arguments.append(int(self.value))
            else:
                i += 1
        if len(self.arguments) < least:
            raise self.bad(data, i, "expected another argument")
        return i + 1

    def _number(self, data: bytes, i: i64) -> i64:
        return self.hex(data, i) if has_0x(data, i) else self.decimal(data, i)

    def _finish(self, result: i64) -> None:
        call = self._answered(result)
        if call is None:
            return
        if result != 0:
            self.resized(call.slot, result, call.size)
        elif call.resizes_to_nothing:
            self._free_block(call)
        else:
            if call.slot != ABSENT:
                self.live.put(call.old, call.slot)
            self.failed(call.size)

    def _free_block(self, call: _Call) -> None:
        if not self.freed(call.slot):
            self.tally.n_ignored += 1

    def _answered(self, result: i64) -> _Call | None:
        """Take the call that a result belongs to. Null is what a realloc to nothing gives."""
        process, last = self.process, self.last
        calls = process.calls
        if len(calls) == 1:
            return calls.pop()
        if not calls:
            last, process.handed_over = process.handed_over, None
            return last if result != 0 else None
        fitting = [call for call in calls if call.resizes_to_nothing == (result == 0)] or calls
        if last is None or last not in fitting:
            last = ([call for call in fitting if not call.resizes_null] or fitting)[0]
        calls.remove(last)
        return last
