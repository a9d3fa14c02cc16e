# compiled
"""Take a run of TLB hits together.

Only the order of last use matters to LRU, and a bit that is set twice is set once. So the policies
hear of just the last access of each kind to each page.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import MEMORY, TLB
from emu.base.intmap import ABSENT, GOLDEN, IntMap
from emu.vm.access import ALL_RIGHTS, BATCH, FETCH, SIZE_SHIFT, SPREAD, TALLIED, TALLY, Batch
from emu.vm.hardware.pipeline import N_TRANSLATIONS
from emu.vm.hardware.tlb import Tlb
from emu.vm.hardware.translator import Translator
from emu.vm.spaces.space import AddressSpace

_KIND_BITS: Final = 3  # a key is `page << _KIND_BITS | kind`
_CELL_MASK: Final = N_TRANSLATIONS - 1
_MAX_USES: Final = 256


@final
class HitRun:
    def __init__(self, translator: Translator) -> None:
        tlb, fetch_tlb, replacement = translator.tlb, translator.fetch_tlb, translator.replacement
        self.translator: Final = translator
        self.tlb: Final = tlb
        self.fetch_tlb: Final = fetch_tlb
        self.replacement: Final = replacement
        self.port: Final = translator.port
        self.every_hit_matters = (
            (replacement.watched != 0 and replacement.policy.counts_touches)
            or tlb.policy.wants_hits
            or fetch_tlb.policy.wants_hits
        )
        # A hash table of the run's keys, with each one's entry and its latest access.
        self.keys: Final = vec[i64]([ABSENT] * N_TRANSLATIONS)
        self.ptes: Final = vec[i64]([0] * N_TRANSLATIONS)
        self.latest: Final = vec[i64]([0] * N_TRANSLATIONS)
        self.used: Final = vec[i64]([0] * _MAX_USES)  # its cells
        self.n_uses: i64 = 0
        self.tally: i64 = 0  # of the accesses found
        self.cells: Final = translator.port.pipeline.translations  # by access

    def run(self, batch: Batch, space: AddressSpace) -> i64:
        """Make the next accesses for as long as they hit, and return how many that was."""
        translator, port, clock = self.translator, self.port, self.port.clock
        residents, tlb, fetch_tlb = self.replacement.residents, self.tlb, self.fetch_tlb
        limit = min(batch.count - batch.position, BATCH)
        limit = min(limit, self.replacement.next_tick - residents.n_accesses - 1)
        room = clock.horizon - clock.now
        if port.is_flat:
            room //= max(tlb.hit_cycles, fetch_tlb.hit_cycles) + port.access_cycles + 1
        n_found = n = self._scan(batch, space.table.ptes, min(limit, room))
        if n > 0:
            if not port.is_flat:
                n = port.pipeline.run(batch, space, n, tlb.hit_cycles, fetch_tlb.hit_cycles)
            self._tell_policies(n, self.every_hit_matters or n < n_found)
            for i in range(batch.position + n, batch.position + n_found):
                self.tally -= (batch.attributes[i] & TALLIED) * SPREAD & TALLY
            n_fetches = translator.count(n, self.tally)
            self._charge(tlb, n - n_fetches)
            self._charge(fetch_tlb, n_fetches)
            translator.log.seq += n
            batch.position += n
            for i in range(self.n_uses):
                self.keys[self.used[i]] = ABSENT
        return n

    def _scan(self, batch: Batch, table: IntMap, limit: i64) -> i64:
        """Count the next accesses that stay in one page and hit. It changes nothing."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        keys = self.keys
        latest = self.latest
        cells = self.cells
        shift, start = u64(self.translator.page_shift & 63), batch.position
        self.n_uses = 0
        n: i64 = 0
        tally: i64 = 0
        while n < limit:
            address, attributes = addresses[start + n], all_attributes[start + n]
            page = address >> shift
            if (address + u64(attributes >> SIZE_SHIFT) - 1) >> shift != page:
                break
            key = i64(page) << _KIND_BITS | attributes & ALL_RIGHTS
            cell = (key * GOLDEN) >> 53 & _CELL_MASK
            if keys[cell] != key:
                cell = self._enrol(key, cell, table)
                if cell == ABSENT:
                    break
            latest[cell] = n
            cells[n] = cell
            tally += (attributes & TALLIED) * SPREAD & TALLY
            n += 1
        self.tally = tally
        return n

    def _enrol(self, key: i64, cell: i64, table: IntMap) -> i64:
        """The key's cell, or ABSENT if its access ends the run."""
        while self.keys[cell] != ABSENT:
            if self.keys[cell] == key:
                return cell
            cell = (cell + 1) & _CELL_MASK
        pte = table.get(key >> _KIND_BITS)
        if pte == ABSENT or self.n_uses == _MAX_USES:
            return ABSENT
        cached = self.fetch_tlb.cached[pte] if key & FETCH else self.tlb.cached[pte]
        if cached & key & ALL_RIGHTS == 0:
            return ABSENT
        self.keys[cell] = key
        self.ptes[cell] = pte
        self.used[self.n_uses] = cell
        self.n_uses += 1
        if not self.port.is_flat:
            self.port.translate_to(cell, key >> _KIND_BITS, self.tlb.ptes.words[pte])
        return cell

    def _tell_policies(self, n: i64, of_each: bool) -> None:
        before = self.replacement.residents.n_accesses
        if of_each:
            for i in range(n):
                self._tell(self.cells[i], before + i)
        else:
            self._sort_by_latest()
            for i in range(self.n_uses):
                self._tell(self.used[i], before + self.latest[self.used[i]])
        self.replacement.residents.n_accesses = before + n

    def _sort_by_latest(self) -> None:
        used = self.used
        latest = self.latest
        for i in range(1, self.n_uses):
            cell, place = used[i], i
            while place > 0 and latest[used[place - 1]] > latest[cell]:
                used[place] = used[place - 1]
                place -= 1
            used[place] = cell

    def _tell(self, cell: i64, n_accesses: i64) -> None:
        key, pte = self.keys[cell], self.ptes[cell]
        if key & FETCH:
            self.fetch_tlb.renew(pte)
        else:
            self.tlb.renew(pte)
        self.replacement.residents.n_accesses = n_accesses
        self.replacement.use(self.tlb.ptes.words[pte], key)

    def _charge(self, tlb: Tlb, n: i64) -> None:
        clock = self.port.clock
        clock.account[tlb.lookups] += n
        clock.account[tlb.hits] += n
        if self.port.is_flat:
            clock.spend(TLB, n * tlb.hit_cycles)
            clock.spend(MEMORY, n * self.port.access_cycles)
