# compiled
"""Where a heap's cells came from, and which of its bytes belong to freed ones."""

from typing import Final, cast, final

from mypy_extensions import i64

from emu.base.events import EventLog
from emu.heap.findings import report_stale
from emu.heap.intervals import IntervalMap
from emu.heap.origin import CallSite, Freed, Origin

_MOST_FINDINGS: Final = 200


@final
class Provenance:
    def __init__(self, heap: str, address: int, log: EventLog) -> None:
        self.heap = heap
        self.address = address  # of offset 0
        self.log = log
        self.origins: dict[int, Origin] = {}  # by live cell
        # Until it is used again, a freed cell's Origin; or if it had none, its Freed.
        self.freed: Final = IntervalMap()
        self.reported: set[tuple[str, int, int, int]] = set()
        self.call: CallSite | None = None  # a user of the heap sets it, for one operation

    def note_free(self, cell: i64, length: i64, request: i64) -> None:
        """A live cell of this usable length has been freed."""
        self._end(cell, length, request, False)

    def note_move(self, old: i64, length: i64, request: i64, new: i64, new_length: i64) -> None:
        """A realloc has moved one."""
        origin = self._end(old, length, request, True)
        self.freed.put(new, new + new_length, None)  # it may have slid down over itself
        if origin is not None:
            self.origins[new] = origin.successor()

    def is_stale(self, kind: str, offset: i64, origin: Origin | None) -> bool:
        """If so it makes the finding, once for each set of lines, however often a loop repeats."""
        address = self.address + int(offset)
        freed = None if origin is None else origin.fate
        if freed is None or not freed.holds(address):
            found = self.freed.find(offset, offset + 1)
            if found is None:
                return False
            origin = found if isinstance(found, Origin) else None
            freed = cast(Freed, found if origin is None else origin.fate)
        allocated_line = 0 if origin is None else int(origin.line)
        key = (kind, allocated_line, freed.line, int(self.log.line))
        if key not in self.reported and len(self.reported) < _MOST_FINDINGS:
            self.reported.add(key)
            report_stale(self.log, kind, self.heap, freed, origin, address, self.call)
        return True

    def _end(self, cell: i64, length: i64, request: i64, moved: bool) -> Origin | None:
        origin = self.origins.get(cell)  # speed: `pop` is a call by name
        freed = Freed(self.address + int(cell), request, self.log, self.call, moved)
        if origin is not None:
            del self.origins[cell]
            if origin.trace_lines is not None:  # a trace's cells share theirs
                origin = origin.successor()
            origin.fate = freed
            origin.fields = None
        self.freed.put(cell, cell + max(length, 1), origin or freed)
        return origin
