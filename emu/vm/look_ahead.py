# compiled
"""Speed: read what the next accesses will need, so that it is in the host's caches by then.

An access to a cold page waits for the host's memory twice, for its table key and for its record,
and a fault waits again for its victim's. In a short loop, the host overlaps those waits.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import IntMap
from emu.vm.access import Batch
from emu.vm.entries import PLACES
from emu.vm.pager import Pager

REACH: Final = 128
_FEW_PAGES: Final = 4096  # which stay in the host's caches anyway


@final
class LookAhead:
    def __init__(self, pager: Pager, page_shift: i64) -> None:
        self.pager: Final = pager
        self.n_evictions: i64 = 0
        self.page_shift = page_shift
        # By position in the batch, modulo REACH: the first page's entry, or ABSENT if not known.
        self.found: Final = vec[i64]([0] * REACH)
        self.checksum: i64 = 0  # a result, so that the compiler keeps the reads

    def find(self, batch: Batch, end: i64, table: IntMap) -> bool:
        """Fill `found` for the accesses up to `end`, unless that would not pay."""
        if table.count <= _FEW_PAGES:
            return False
        addresses, found, cells = batch.addresses, self.found, self.pager.entries.cells
        shift = u64(self.page_shift & 63)
        for i in range(batch.position, end):
            found[i & (REACH - 1)] = i64(addresses[i] >> shift)
        table.get_most(found)
        checksum: i64 = 0
        for entry in found:
            entry &= ~(entry >> 63)  # NULL for ABSENT, with no branch
            checksum ^= cells[entry] ^ cells[entry + PLACES]
        self.checksum = checksum
        self._read_victims(min(self.pager.n_evictions - self.n_evictions, REACH))
        self.n_evictions = self.pager.n_evictions
        return True

    def _read_victims(self, n: i64) -> None:
        policy = self.pager.policy
        queue = None if policy is None else policy.likely_victims()
        if queue is None or queue.hands[0] < 0:
            return
        cells = self.pager.entries.cells
        pages = self.pager.frames.pages
        frame = queue.hands[0]
        for _ in range(n):
            self.checksum ^= cells[pages[frame]] ^ cells[pages[frame] + PLACES]
            frame = queue.after[frame]
