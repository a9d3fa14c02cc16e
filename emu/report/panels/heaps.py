# compiled
"""Each heap's cells at a series of moments, and the cells that findings are about.

A heap counts its changes: each allocation, free or move is one. A moment is kept after every
`stride` changes, and the stride doubles as the run goes on. A finding or the first failure pins
a moment, which then stays. While the moments show few cells, each cell is remembered. After that,
a moment has only a snapshot of how full each block is.
"""

from typing import Final, final

from mypy_extensions import i64

from emu.base.events import Record
from emu.report.panels.occupancy import Occupancy, Snapshot
from emu.report.panels.panel import Bins, Gauge, Panel

CELL_EVENTS: Final = ("heap.alloc", "heap.realloc", "heap.free", "gc.free", "gc.move")

_MOST_CELLS: Final = 6000
_MOST_MOMENTS: Final = 1024
_MOST_SNAPSHOTS: Final = 100
_MOST_MARKED: Final = 300  # cells, for one finding
_FOR_EVER: Final = 1 << 60


@final
class CellLifetime:
    """It is there after change `born`, and gone after change `died`."""

    def __init__(
        self, address: str, header: i64, request: i64, padding: i64, line: i64, born: i64
    ) -> None:
        self.start = int(address, 16) - int(header)
        self.end = self.start + max(1, int(header + request + padding))
        self.header = header
        self.request = request
        self.padding = padding
        self.line = line
        self.born = born
        self.died: i64 = _FOR_EVER
        self.pinned = False  # whether a pinned moment shows it

    def shows(self, stride: i64) -> bool:
        return self.pinned or (self.died - 1) // stride * stride >= self.born


@final
class Moment:
    def __init__(self, change: i64, cycle: i64, payload: i64, n_cells: i64) -> None:
        self.change = change
        self.cycle = cycle
        self.payload = payload
        self.n_cells = n_cells
        self.pinned = False
        self.snapshot: Snapshot | None = None


@final
class HeapHistory:
    def __init__(self, bins: Bins) -> None:
        # By the payload's address, as events spell it. Speed: aligned numbers collide in a dict.
        self.live: dict[str, CellLifetime] = {}
        self.dead: list[CellLifetime] = []  # those that some moment shows
        self.occupancy: Occupancy | None = None  # takes the place of `dead`
        self.payload = Gauge(bins)
        self.moments: list[Moment] = []
        self.stride: i64 = 1
        self.n_changes: i64 = 0
        self.last_pinned: i64 = 0
        self.cycle: i64 = 0
        self.failure: Record | None = None  # the first
        self.marks: list[Record] = []  # for each finding: its seq, change and extents

    def change(self, kind: str, event: Record) -> CellLifetime | None:
        """Take one of CELL_EVENTS. Gives the cell that it freed or moved, if any."""
        self.n_changes += 1
        self.cycle = event["cycle"]
        at: str = event["address"]
        moved = self._drop(event["from"]) if "from" in event else None
        freed = self._drop(at)
        now = self.n_changes
        if kind == "heap.alloc" or kind == "heap.realloc":
            header, padding = event.get("header", 0), event.get("padding", 0)
            line = event["line"] or 0
            self._add(at, CellLifetime(at, header, event["request"], padding, line, now))
        elif moved is not None:
            self._add(
                at, CellLifetime(at, moved.header, moved.request, moved.padding, moved.line, now)
            )
        if now % self.stride == 0:
            self._keep_moment()
            self._thin()
        if self.occupancy is None and len(self.live) + len(self.dead) > _MOST_CELLS:
            self._forget_cells()
        return moved or freed

    def pin(self) -> int:
        """Keep the present moment for good, and give its change."""
        self._keep_moment()
        self.moments[-1].pinned = True
        self.last_pinned = self.n_changes
        return self.n_changes

    def mark(self, finding: Record, freed: CellLifetime | None) -> None:
        """`freed` is the cell that a stale pointer pointed into."""
        cells = [freed] if freed is not None else self._named_by(finding)
        address = int(finding["address"], 16)
        extents = [(cell.start, cell.end) for cell in cells[:_MOST_MARKED]]
        extents = extents or [(address, address + finding.get("size", 1))]
        self.marks.append({"seq": finding["seq"], "change": self.pin(), "extents": extents})

    def _named_by(self, finding: Record) -> list[CellLifetime]:
        """A leak names only some of its cells. The rest are known if their line has no others."""
        named = [self.live[address] for address in finding["addresses"] if address in self.live]
        if not named or len(named) == finding["cells"]:
            return named
        line = named[0].line
        alike = [cell for cell in self.live.values() if cell.line == line]
        return alike if len(alike) == finding["cells"] else named

    def _keep_moment(self) -> None:
        if not self.moments or self.moments[-1].change != self.n_changes:
            moment = Moment(self.n_changes, self.cycle, self.payload.value, len(self.live))
            if self.occupancy is not None:
                moment.snapshot = self.occupancy.snapshot()
            self.moments.append(moment)

    def _thin(self) -> None:
        most = _MOST_MOMENTS if self.occupancy is None else _MOST_SNAPSHOTS
        while self.n_changes // self.stride > most:
            self.stride *= 2
            self.moments = [m for m in self.moments if m.pinned or m.change % self.stride == 0]
            self.dead = [cell for cell in self.dead if cell.shows(self.stride)]

    def _forget_cells(self) -> None:
        """Go through the cells' lives again, to give each moment so far its snapshot."""
        occupancy = self.occupancy = Occupancy()
        self._thin()
        cells = self.dead + list(self.live.values())
        steps = [(int(cell.born), cell.start, cell.end, 1) for cell in cells]
        steps += [(int(cell.died), cell.start, cell.end, -1) for cell in self.dead]
        waiting = self.moments[::-1]
        for change, start, end, sign in sorted(steps):
            while waiting and waiting[-1].change < change:
                waiting.pop().snapshot = occupancy.snapshot()
            occupancy.cover(start, end, sign)
        for moment in waiting:
            moment.snapshot = occupancy.snapshot()
        self.dead = []

    def _add(self, address: str, cell: CellLifetime) -> None:
        self.live[address] = cell
        self.payload.add(cell.request, self.cycle)
        if self.occupancy is not None:
            self.occupancy.cover(cell.start, cell.end, 1)

    def _drop(self, address: str) -> CellLifetime | None:
        cell = self.live.pop(address, None)
        if cell is not None:
            cell.died = self.n_changes
            cell.pinned = cell.born <= self.last_pinned
            self.payload.add(-cell.request, self.cycle)
            if self.occupancy is not None:
                self.occupancy.cover(cell.start, cell.end, -1)
            elif cell.shows(self.stride):
                self.dead.append(cell)
        return cell


@final
class Heaps(Panel):
    """`marked` has the findings to mark, each with its `heap`, `addresses` and `cells`."""

    def __init__(self, names: list[str], marked: list[Record], bins: Bins) -> None:
        self.heaps = {name: HeapHistory(bins) for name in names}
        self.marked = {finding["seq"]: finding for finding in marked}
        # By the seq of each free that a finding names.
        self.freed: dict[int, CellLifetime | None] = {
            finding["freed_seq"]: None for finding in marked if "freed_seq" in finding
        }

    def wants(self, kind: str) -> bool:
        return kind in CELL_EVENTS or kind == "heap.fail" or kind == "finding"

    def take(self, kind: str, event: Record) -> None:
        seq: int = event["seq"]
        if kind == "finding":
            event = self.marked.get(seq, {})
        heap = self.heaps.get(event.get("heap", ""))
        if heap is None:
            return
        if kind == "finding":
            heap.mark(event, self.freed.get(event.get("freed_seq", 0)))
        elif kind == "heap.fail":
            heap.failure = heap.failure or event | {"change": heap.pin()}
        else:
            cell = heap.change(kind, event)
            if seq in self.freed:
                self.freed[seq] = cell
