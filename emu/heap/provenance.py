# compiled
"""Where a heap's cells came from, and which of its bytes belong to freed ones."""

from typing import Final, cast, final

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
        self.freed: Final = IntervalMap()  # each with its Freed and origin, until it is used again
        self.reported: set[tuple[str, int, int, int]] = set()
        self.call: CallSite | None = None  # a user of the heap sets it, for one operation

    def note_free(self, cell: int, length: int, request: int) -> None:
        self._note_freed(cell, length, request, False)

    def move(self, old: int, length: int, request: int, new: int, new_length: int) -> None:
        origin = self._note_freed(old, length, request, True)
        self.freed.clear(new, new + new_length)  # it may have slid down over itself
        if origin is not None:
            self.origins[new] = origin.successor()

    def is_stale(self, kind: str, offset: int, origin: Origin | None) -> bool:
        """If so it makes the finding, once for each set of lines, however often a loop repeats."""
        address = self.address + offset
        freed = None if origin is None else origin.fate
        if freed is None or not 0 <= address - freed.address < max(freed.size, 1):
            found = self.freed.find(offset, offset + 1)
            if found is None:
                return False
            freed, origin = cast(tuple[Freed, Origin | None], found)
        allocated_line = 0 if origin is None else int(origin.line)
        key = (kind, allocated_line, freed.line, int(self.log.line))
        if key not in self.reported and len(self.reported) < _MOST_FINDINGS:
            self.reported.add(key)
            report_stale(self.log, kind, self.heap, freed, origin, address, self.call)
        return True

    def _note_freed(self, cell: int, length: int, request: int, moved: bool) -> Origin | None:
        origin = self.origins.pop(cell, None)
        freed = Freed(self.address + cell, request, self.log, self.call, moved)
        self.freed.put(cell, cell + max(length, 1), (freed, origin))
        if origin is not None:
            origin.fate = freed
            origin.holdings = None
        return origin
