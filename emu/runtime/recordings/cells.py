# compiled
"""A recorded program's live cells, found by their start or by any address inside them."""

from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i32, i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.vm.access import FETCH, Batch

# A cell is the index of its record: | start | end | size | site | shift | home |
_START: Final = 0
_END: Final = 1  # past the size, if the program has asked how much it may use
_SIZE: Final = 2
_SITE: Final = 3
_SHIFT: Final = 4  # how far another allocator has moved it
_HOME: Final = 5  # the address that it has from that allocator, or the arena's if there is none
_RECORD: Final = 6

_PAGE_SHIFT: Final = 12
_GRANULE_SHIFT: Final = 3  # no two cells start within 8 bytes
_LEAF: Final = 1 << _PAGE_SHIFT - _GRANULE_SHIFT
_OVERREAD: Final = 256  # string functions read whole vectors, past either end of a cell


@final
class Cells:
    """`holding` works only if it is `indexed`.

    The index is never cleared: what it says is checked against the cell's own range.
    """

    def __init__(self, indexed: bool) -> None:
        self.indexed = indexed
        self.records = vec[i64]([0] * _RECORD)  # cell 0 is empty for ever
        self.spare = vec[i64]()
        self.n_spare: i64 = 0
        self.starts = IntMap()
        self.whole_pages = IntMap()  # the cell that covers each
        self.leaves = IntMap()  # by page: where its granules are
        self.granules = vec[i32]()
        self.low: i64 = 1 << 62  # no cell has been outside these
        self.high: i64 = 0
        self.latest: i64 = 0  # that `holding` found

    def copy(self) -> "Cells":
        twin = Cells(self.indexed)
        twin.records, twin.spare, twin.granules = self.records[:], self.spare[:], self.granules[:]
        twin.starts, twin.leaves = self.starts.copy(), self.leaves.copy()
        twin.whole_pages = self.whole_pages.copy()
        twin.n_spare, twin.low, twin.high = self.n_spare, self.low, self.high
        return twin

    def add(self, start: i64, size: i64, site: i64, shift: i64 = 0, home: i64 = 0) -> i64:
        if self.n_spare == 0:
            self.spare = append(self.spare, 0)
            self.spare[0] = len(self.records)
            self.n_spare = 1
            self.records = extend(self.records, self.records[:_RECORD])
        self.n_spare -= 1
        cell, records = self.spare[self.n_spare], self.records
        records[cell + _START], records[cell + _SIZE], records[cell + _SITE] = start, size, site
        records[cell + _SHIFT], records[cell + _HOME] = shift, home
        self.attach(cell)
        self.widen(cell, size)
        return cell

    def widen(self, cell: i64, usable: i64) -> None:
        start = self.records[cell + _START]
        self.records[cell + _END] = start + usable
        if self.indexed:
            self._index(cell, start, start + usable)

    def attach(self, cell: i64) -> None:
        self.starts.put(self.records[cell + _START], cell)

    def detach(self, start: i64) -> i64:
        """The cell there, or ABSENT. Its start may now be another's, though it lives on."""
        cell = self.starts.get(start)
        self.starts.remove(start)
        return cell

    def remove(self, cell: i64) -> None:
        """It must have been detached."""
        self.records[cell + _END] = 0
        self.spare[self.n_spare] = cell
        self.n_spare += 1

    def start(self, cell: i64) -> i64:
        return self.records[cell + _START]

    def size(self, cell: i64) -> i64:
        return self.records[cell + _SIZE]

    def site(self, cell: i64) -> i64:
        return self.records[cell + _SITE]

    def shift(self, cell: i64) -> i64:
        return self.records[cell + _SHIFT]

    def home(self, cell: i64) -> i64:
        return self.records[cell + _HOME]

    def describe(self, cell: i64) -> tuple[int, ...]:
        """Its start where it now is, its size and its site; or zeros if it is not a live cell."""
        if cell == ABSENT or self.records[cell + _END] == 0:
            return (0, 0, 0)
        size = self.records[cell + _END] - self.start(cell)
        return (int(self.start(cell) + self.shift(cell)), int(size), int(self.site(cell)))

    def holding(self, address: i64) -> i64:
        """The cell that the address is in, or just outside of as an overread is; or else 0."""
        if address < self.low or address >= self.high:
            return 0
        if self._holds(self.latest, address, 0):
            return self.latest
        cell: i64 = 0
        leaf = self.leaves.get(address >> _PAGE_SHIFT)
        if leaf != ABSENT:
            cell = i64(self.granules[leaf + (address >> _GRANULE_SHIFT & _LEAF - 1)])
        if not self._holds(cell, address, 0):
            cell = self.whole_pages.get(address >> _PAGE_SHIFT)
            if cell == ABSENT or not self._holds(cell, address, 0):
                return self.latest & -i64(self._holds(self.latest, address, _OVERREAD))
        self.latest = cell
        return cell

    def move(self, batch: Batch, first: i64) -> None:
        """Send each access from `first` on to where its cell now is."""
        addresses, attributes, records = batch.addresses, batch.attributes, self.records
        low, high, cell = self.low, self.high, self.latest
        for i in range(first, batch.count):
            address = i64(addresses[i])
            if low <= address < high and attributes[i] & FETCH == 0:
                if not records[cell + _START] <= address < records[cell + _END]:
                    cell = self.holding(address)
                addresses[i] = u64(address + records[cell + _SHIFT])

    def _holds(self, cell: i64, address: i64, slack: i64) -> bool:
        return self.records[cell + _START] - slack <= address < self.records[cell + _END] + slack

    def _index(self, cell: i64, at: i64, end: i64) -> None:
        self.low, self.high = min(self.low, at - _OVERREAD), max(self.high, end + _OVERREAD)
        while at < end:
            page = at >> _PAGE_SHIFT
            stop = min(end, page + 1 << _PAGE_SHIFT)
            if stop - at == 1 << _PAGE_SHIFT:
                self.whole_pages.put(page, cell)
            else:
                first = self._leaf(page) + (at >> _GRANULE_SHIFT & _LEAF - 1)
                granules = self.granules
                for i in range(first, first + (stop - 1 - at >> _GRANULE_SHIFT) + 1):
                    granules[i] = i32(cell)
            at = stop

    def _leaf(self, page: i64) -> i64:
        leaf = self.leaves.get(page)
        if leaf == ABSENT:
            leaf = len(self.granules)
            self.granules = extend(self.granules, vec[i32]([0] * _LEAF))
            self.leaves.put(page, leaf)
        return leaf
