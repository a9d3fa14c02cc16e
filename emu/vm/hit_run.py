# compiled
"""Speed: reduce a run of TLB hits to the last access of each kind to each page.

Only the order of last use matters to LRU, and a bit that is set twice is set once. So the MMU
takes those few accesses for the whole run, and charges for the rest together.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, GOLDEN, IntMap
from emu.vm.access import ALL_RIGHTS, BATCH, FETCH, SIZE_SHIFT, Batch
from emu.vm.entries import LINE, Entries

KIND_BITS: Final = 3

_N_CELLS: Final = 2048
_MAX_USES: Final = 256


@final
class HitRun:
    def __init__(
        self, entries: Entries, page_shift: i64, data_place: i64, fetch_place: i64
    ) -> None:
        self.entries = entries
        self.page_shift = page_shift
        self.data_place = data_place
        self.fetch_place = fetch_place
        # A hash table of the run's (page, kind) pairs, and the latest access of each.
        self.keys = vec[i64]([ABSENT] * _N_CELLS)
        self.latest = vec[i64]([0] * _N_CELLS)
        self.by_position = vec[i64]([0] * BATCH)
        self.cells_used = vec[i64]([0] * _MAX_USES)
        # The result. A use is `entry << KIND_BITS | kind`.
        self.uses = vec[i64]([0] * _MAX_USES)
        self.n_uses: i64 = 0
        self.n_fetches: i64 = 0

    def scan(self, batch: Batch, table: IntMap, limit: i64) -> i64:
        """Count the batch's next accesses that stay in one page and hit, up to `limit`."""
        addresses = batch.addresses
        attributes = batch.attributes
        keys = self.keys
        latest = self.latest
        shift = u64(self.page_shift)
        i = batch.position
        end = i + (limit if limit < len(self.by_position) else len(self.by_position))
        fetches: i64 = 0
        self.n_uses = 0
        while i < end:
            address, shape = addresses[i], attributes[i]
            page = address >> shift
            if (address + u64(shape >> SIZE_SHIFT) - 1) >> shift != page:
                break
            key = i64(page) << KIND_BITS | shape & ALL_RIGHTS
            cell = (key * GOLDEN) >> 53 & (_N_CELLS - 1)
            if keys[cell] != key:
                cell = self._enrol(key, cell, table)
                if cell == ABSENT:
                    break
            latest[cell] = i
            fetches += shape & FETCH
            i += 1
        self.n_fetches = fetches // FETCH
        self._sort_uses(batch.position, i - batch.position)
        return i - batch.position

    def _enrol(self, key: i64, cell: i64, table: IntMap) -> i64:
        """The key's cell, or ABSENT if its access ends the run."""
        while self.keys[cell] != ABSENT:
            if self.keys[cell] == key:
                return cell
            cell = (cell + 1) & (_N_CELLS - 1)
        entry, kind = table.get(key >> KIND_BITS), key & ALL_RIGHTS
        if entry == ABSENT or self.n_uses == _MAX_USES:
            return ABSENT
        place = self.fetch_place if kind & FETCH else self.data_place
        if self.entries.cells[entry + place] < 0 or self.entries.cells[entry + LINE] & kind == 0:
            return ABSENT
        self.keys[cell] = key
        self.cells_used[self.n_uses] = cell
        self.uses[self.n_uses] = entry << KIND_BITS | kind
        self.n_uses += 1
        return cell

    def _sort_uses(self, start: i64, length: i64) -> None:
        """Put the uses in the order of their latest accesses, and empty the hash table."""
        by_position = self.by_position
        uses = self.uses
        keys = self.keys
        for i in range(self.n_uses):
            cell = self.cells_used[i]
            by_position[self.latest[cell] - start] = uses[i]
            keys[cell] = ABSENT
        n: i64 = 0
        for i in range(length):
            if by_position[i] != 0:
                uses[n] = by_position[i]
                by_position[i] = 0
                n += 1
