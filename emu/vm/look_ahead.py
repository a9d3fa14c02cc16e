# compiled
"""Speed: find the entries of the next accesses together, before they are made.

An access that misses waits for the host's caches twice, for its table key and for its record,
and a fault waits again for its victim's. In a short loop, the host overlaps those waits.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import IntMap
from emu.vm.backlog import Batch
from emu.vm.entries import PLACES
from emu.vm.pager import Pager

REACH: Final = 64


@final
class LookAhead:
    def __init__(self, pager: Pager, page_shift: i64) -> None:
        self.pager = pager
        self.n_evictions: i64 = 0
        self.page_shift = page_shift
        self.found = vec[i64]([0] * REACH)  # by position in the batch, modulo REACH
        self.checksum: i64 = 0  # a result, so that the compiler keeps the reads

    def find(self, batch: Batch, table: IntMap) -> i64:
        """Look up the first pages of the next REACH accesses, and return where they end."""
        addresses = batch.addresses
        found = self.found
        cells = self.pager.entries.cells
        shift = u64(self.page_shift)
        end = batch.position + REACH
        for i in range(batch.position, end):
            found[i & (REACH - 1)] = i64(addresses[i] >> shift)
        table.get_each(found)
        checksum: i64 = 0
        for entry in found:
            if entry >= 0:
                checksum ^= cells[entry] ^ cells[entry + PLACES]
        self.checksum = checksum
        if self.pager.n_evictions > self.n_evictions:
            self._read_victims(min(2 * (self.pager.n_evictions - self.n_evictions), REACH))
            self.n_evictions = self.pager.n_evictions
        return end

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
