# compiled
"""Where a heap's cells came from, and which of its bytes belong to freed ones."""

from typing import Final, cast, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.events import EventLog
from emu.heap.findings import report_stale
from emu.heap.intervals import IntervalMap
from emu.heap.origin import CallSite, Freed, Origin
from emu.heap.shadow import Shadow
from emu.traces.operations import Slots

_MOST_FINDINGS: Final = 200


@final
class Provenance:
    def __init__(self, heap: str, address: int, align: int, log: EventLog) -> None:
        self.heap = heap
        self.address = address  # of offset 0
        self.log = log
        self.slots: Final = Slots()
        self.slot_of: Final = Shadow(align)  # by live cell
        self.origins = vec[Origin | None]([None])  # by slot
        self.slots.take()  # slot 0 is for the cells that have no origin
        # Until it is used again, a freed cell's Origin; or if it had none, its Freed.
        self.freed: Final = IntervalMap()
        self.reported: set[tuple[str, int, int, int]] = set()

    def origin_of(self, cell: i64) -> Origin | None:
        return self.origins[self.slot_of.get(cell)]

    def note_alloc(self, cell: i64, origin: Origin) -> None:
        slot = self.slot_of.get(cell)
        if slot == 0:
            slot = self.slots.take()
            self.slot_of.put(cell, slot)
        if slot == len(self.origins):
            self.origins = append(self.origins, None)
        self.origins[slot] = origin

    def note_free(
        self, cell: i64, length: i64, request: i64, call: CallSite | None, moved: bool = False
    ) -> Origin | None:
        """A live cell of this usable length has been freed or moved, inside `call`."""
        slot = self.slot_of.get(cell)
        origin = self.origins[slot]
        freed = Freed(self.address + int(cell), request, self.log, call, moved)
        if origin is not None:
            self.origins[slot] = None
            self.slot_of.put(cell, 0)
            self.slots.give_back(slot)
            if origin.trace_lines is not None:  # a trace's cells share theirs
                origin = origin.successor()
            origin.fate = freed
            origin.fields = vec[object]()
        self.freed.put(cell, cell + max(length, 1), origin or freed)
        return origin

    def note_move(self, origin: Origin | None, cell: i64, length: i64) -> None:
        """After `note_free`, for the new cell of a realloc."""
        self.freed.put(cell, cell + length, None)  # it may have slid down over itself
        if origin is not None:
            self.note_alloc(cell, origin.successor())

    def is_stale(
        self, kind: str, offset: i64, origin: Origin | None, call: CallSite | None
    ) -> bool:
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
            report_stale(self.log, kind, self.heap, freed, origin, address, call)
        return True
