# compiled
"""The rows for a real program's code and variables, found by address."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.profiling.ledger import ALLOCATIONS, NO_ROW, SITES, Ledger
from emu.runtime.recordings.cells import Cells
from emu.runtime.recordings.names import ProcessNames
from emu.traces.recordings.symbols import Location

_KEY_MASK: Final = (1 << 63) - 1


@final
class ProfiledProgram:
    """One process of a recording. With no `names` it is a trace, where a site is a bare pc."""

    def __init__(self, ledger: Ledger, names: ProcessNames | None) -> None:
        self.ledger: Final = ledger
        self.names: Final = names
        self.cells: Final[Cells] = Cells(False) if names is None else names.cells
        self.sites: Final = IntMap()  # rows, by pc
        self.callers: Final = IntMap()  # rows of allocations, by the pc that made them
        self.version = -1
        # Globals and stacks, in order of address.
        self.starts = vec[i64]()
        self.ends = vec[i64]()
        self.rows = vec[i64]()  # NO_ROW until first used
        self.labels: list[str] = []
        self.latest: i64 = 0

    def refresh(self) -> None:
        """Catch up with the libraries that have been loaded, and the threads started."""
        names = self.names
        if names is not None and names.version() != self.version:
            self.version = names.version()
            variables = [(0, 0, ""), *names.variables()]
            self.starts = vec[i64]([start for start, _, _ in variables])
            self.ends = vec[i64]([end for _, end, _ in variables])
            self.rows = vec[i64]([NO_ROW] * len(variables))
            self.labels = [label for _, _, label in variables]
            self.latest = 0

    def site(self, pc: u64) -> i64:
        key = i64(pc & _KEY_MASK)
        row = self.sites.get(key)
        if row == ABSENT:
            place = self._locate(int(pc))
            row = self.ledger.row(SITES, place.function, place.file, place.line)
            self.sites.put(key, row)
        return row

    def allocated_at(self, pc: i64) -> i64:
        row = self.callers.get(pc)
        if row == ABSENT:
            place = self._locate(int(pc))
            name = "" if place.file else f"cells from {place.function}"
            row = self.ledger.row(ALLOCATIONS, name, place.file, place.line)
            self.callers.put(pc, row)
        return row

    def allocation(self, address: i64) -> i64:
        """The row of the cell, global or stack that holds an address; or NO_ROW."""
        cells = self.cells
        cell = cells.holding(address)
        if cell != 0 and 0 <= address - cells.start(cell) < cells.size(cell):
            return self.allocated_at(cells.site(cell))
        i = self.latest
        if address < self.starts[i] or address >= self.ends[i]:
            i = self._last_below(address)
            if address >= self.ends[i]:
                return NO_ROW
            self.latest = i
        if self.rows[i] == NO_ROW:
            self.rows[i] = self.ledger.row(ALLOCATIONS, self.labels[i])
        return self.rows[i]

    def _last_below(self, address: i64) -> i64:
        starts = self.starts
        low: i64 = 0
        high: i64 = len(starts)
        while high - low > 1:
            middle = (low + high) >> 1
            if starts[middle] <= address:
                low = middle
            else:
                high = middle
        return low

    def _locate(self, pc: int) -> Location:
        found = None if self.names is None else self.names.locate(pc)
        return found or Location(hex(pc), "", 0)
