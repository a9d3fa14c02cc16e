# compiled
"""Take a run of TLB hits together.

Only the order of last use matters to LRU, and a bit that is set twice is set once. So the policies
hear of just the last access of each kind to each page, and only when they need to know.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, GOLDEN, IntMap
from emu.vm.access import ALL_RIGHTS, BATCH, FETCH, SIZE_SHIFT, Batch
from emu.vm.backlog import Backlog
from emu.vm.hardware.translator import Translator
from emu.vm.shortcuts.cache_run import N_CELLS, CacheRun
from emu.vm.spaces.space import AddressSpace

_KIND_BITS: Final = 3  # a key is `page << _KIND_BITS | kind`
_STALE: Final = -2  # in place of the key of a page that has left its TLB
_TOLD: Final = -1  # in place of the latest access
_MAX_USES: Final = 384
_N_GROUPS: Final = 64
_NONE: Final = -1
_MISS_COST: Final = 12  # in hits. On a timeless port, a `MissRun` is quicker if more miss


@final
class HitRun:
    """A hash table has a cell for each key that has hit. Those of one TLB set are in one *group*,
    so that a miss need only bring its own group up to date, and the run can go on past it."""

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
        self.passes_misses = tlb.prefetcher is None and fetch_tlb.prefetcher is None
        self.group_mask: i64 = 0 if replacement.watched else _N_GROUPS - 1  # touches have one order
        self.keys: Final = vec[i64]([ABSENT] * N_CELLS)  # these four are by cell
        self.ptes: Final = vec[i64]([0] * N_CELLS)
        self.latest: Final = vec[i64]([0] * N_CELLS)
        self.next_in_group: Final = vec[i64]([0] * N_CELLS)
        self.groups: Final = vec[i64]([_NONE] * _N_GROUPS)  # the first cell of each
        self.used: Final = vec[i64]([0] * _MAX_USES)  # cells, with their groups above them
        self.n_uses: i64 = 0
        self.sorted: Final = vec[i64]([0] * _MAX_USES)
        cells = vec[i64]([0] * BATCH)
        self.cells: Final = cells  # by access
        self.cache_run: Final = None if translator.port.is_flat else CacheRun(translator, cells)
        self.is_timeless = False  # the port, in this run
        self.missed: i64 = _NONE  # the group of the access after a scan, if it only misses

    def run(self, backlog: Backlog, space: AddressSpace, is_timeless: bool) -> i64:
        """Make the next accesses for as long as most hit, and return how many that was."""
        batch, clock, replacement = backlog.batch, self.port.clock, self.replacement
        start = batch.position
        credit: i64 = 0
        self.n_uses = 0
        self.port.enter(space)
        self.is_timeless = is_timeless
        while batch.position < batch.count and clock.now < clock.horizon:
            credit = min(credit + self._take_hits(batch, space), BATCH >> 6) - _MISS_COST
            group = self.missed
            if group == _NONE or clock.now >= clock.horizon or (credit < 0 and is_timeless):
                break
            if replacement.residents.n_accesses + 1 == replacement.next_tick:
                break
            self._tell_group(group)
            self.translator.access(backlog, space)
            self._drop_displaced(group)
        self._empty()
        return batch.position - start

    def _take_hits(self, batch: Batch, space: AddressSpace) -> i64:
        translator, port, clock = self.translator, self.port, self.port.clock
        residents, tlb, fetch_tlb = self.replacement.residents, self.tlb, self.fetch_tlb
        before, room = residents.n_accesses, clock.horizon - clock.now
        limit = min(
            min(batch.count - batch.position, BATCH), self.replacement.next_tick - before - 1
        )
        if port.is_flat:
            room //= max(tlb.hit_cycles, fetch_tlb.hit_cycles) + port.access_cycles + 1
            limit = min(limit, room)
        if port.is_flat and not self.every_hit_matters:
            n = self._scan(batch, space.table.ptes, limit, False)
            translator.log.seq += n
        else:
            n = self._make(batch, self._list(batch, space.table.ptes, limit))
        translator.count_hits(batch, n)
        residents.n_accesses = before + n
        return n

    def _scan(
        self, batch: Batch, table: IntMap, limit: i64, lists: bool
    ) -> i64:  # inline, unchecked
        """Count the next accesses that stay in one page and hit. Note each, or else list it."""
        addresses = batch.addresses
        all_attributes = batch.attributes
        keys = self.keys
        noted = self.cells if lists else self.latest
        shift, i = u64(self.translator.page_shift & 63), batch.position
        page_size: i64 = 1 << (self.translator.page_shift & 63)
        start, end, before = i, i + limit, self.replacement.residents.n_accesses - i
        self.missed = _NONE
        while i < end:
            address, attributes = addresses[i], all_attributes[i]
            if i64(address & u64(page_size - 1)) + (attributes >> SIZE_SHIFT) > page_size:
                break
            key = i64(address >> shift) << _KIND_BITS | attributes & ALL_RIGHTS
            cell = (key * GOLDEN) >> 53 & N_CELLS - 1
            if keys[cell] != key:
                cell = self._enrol(key, cell, table)
                if cell == _NONE:
                    break
            if lists:
                noted[i - start] = cell
            else:
                noted[cell] = before + i
            i += 1
        return i - start

    def _list(self, batch: Batch, table: IntMap, limit: i64) -> i64:
        return self._scan(batch, table, limit, True)

    def _make(self, batch: Batch, n_listed: i64) -> i64:  # unchecked
        """Make the accesses listed, and return how many began before the horizon."""
        cells = self.cells
        latest = self.latest
        n, before = n_listed, self.replacement.residents.n_accesses
        if self.cache_run is None:
            self.translator.log.seq += n
        elif n > 0:
            n = self.cache_run.run(batch, n, self.is_timeless)
        if self.every_hit_matters:
            for i in range(n):
                self._tell(cells[i], before + i)
        else:
            for i in range(n):
                latest[cells[i]] = before + i
        return n

    def _enrol(self, key: i64, cell: i64, table: IntMap) -> i64:
        """The key's cell, or _NONE if its access is not a hit that there is room for."""
        while self.keys[cell] != ABSENT:
            if self.keys[cell] == key:
                return cell
            cell = (cell + 1) & N_CELLS - 1
        page = key >> _KIND_BITS
        pte = table.get(page)
        if pte == ABSENT or self.n_uses == _MAX_USES:
            return _NONE
        tlb, word = self.fetch_tlb if key & FETCH else self.tlb, self.tlb.ptes.words[pte]
        group = tlb.set_of(page >> tlb.ptes.order(pte)) ^ _N_GROUPS // 2 * i64(tlb is not self.tlb)
        group &= self.group_mask
        if word & key & ALL_RIGHTS == 0:
            return _NONE
        if not tlb.holds(pte):
            if self.passes_misses:
                self.missed = group
            return _NONE
        self.keys[cell], self.ptes[cell], self.latest[cell] = key, pte, _TOLD
        self.next_in_group[cell] = self.groups[group]
        self.groups[group] = cell
        self.used[self.n_uses] = group * N_CELLS + cell
        self.n_uses += 1
        if self.cache_run is not None:
            self.cache_run.translate(cell, page, key, word)
        return cell

    def _tell_group(self, group: i64) -> None:
        """Tell the policies of a group's hits, in the order of the latest of each."""
        n_accesses, cell = self.replacement.residents.n_accesses, self.groups[group]
        n: i64 = 0
        while cell != _NONE:
            if self.latest[cell] != _TOLD:
                place = n
                while place > 0 and self.latest[self.sorted[place - 1]] > self.latest[cell]:
                    self.sorted[place] = self.sorted[place - 1]
                    place -= 1
                self.sorted[place] = cell
                n += 1
            cell = self.next_in_group[cell]
        for i in range(n):
            self._tell(self.sorted[i], self.latest[self.sorted[i]])
            self.latest[self.sorted[i]] = _TOLD
        self.replacement.residents.n_accesses = n_accesses

    def _tell(self, cell: i64, n_accesses: i64) -> None:  # inline
        key, pte = self.keys[cell], self.ptes[cell]
        if key & FETCH:
            self.fetch_tlb.renew(pte)
        else:
            self.tlb.renew(pte)
        self.replacement.residents.n_accesses = n_accesses
        self.replacement.use(self.tlb.ptes.words[pte], key)

    def _drop_displaced(self, group: i64) -> None:
        cell, self.groups[group] = self.groups[group], _NONE
        while cell != _NONE:
            pte, following = self.ptes[cell], self.next_in_group[cell]
            if self.fetch_tlb.holds(pte) if self.keys[cell] & FETCH else self.tlb.holds(pte):
                self.next_in_group[cell] = self.groups[group]
                self.groups[group] = cell
            else:
                self.keys[cell] = _STALE
            cell = following

    def _empty(self) -> None:
        for i in range(self.n_uses):
            group = self.used[i] // N_CELLS
            if self.groups[group] != _NONE:
                self._tell_group(group)
                self.groups[group] = _NONE
            self.keys[self.used[i] & N_CELLS - 1] = ABSENT
