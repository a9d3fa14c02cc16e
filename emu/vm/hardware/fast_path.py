# compiled
"""Speed: make a long batch's accesses with the vectors in locals, while none is being logged.

This is the one shortcut in the memory system, and the one place that reads others' words. It puts
off what a TLB hit tells the policies, and does a miss itself where nothing but a walk follows.
Everything else goes to the `Translator`. Tests check that a run is the same either way.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import MEMORY, TLB, WALK
from emu.base.intmap import ABSENT, GOLDEN
from emu.vm.access import ALL_RIGHTS, BATCH, FETCH, INCIDENTAL, READ, SIZE_SHIFT, WRITE
from emu.vm.backlog import Backlog
from emu.vm.hardware.tlb import HELD, SLOT_SHIFT, Tlb
from emu.vm.hardware.translator import Translator
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import FRAME_SHIFT, LEVEL_SHIFT, NO_PTE, ORDER_SHIFT, WATCHED

_KIND_BITS: Final = 3  # a hit is `pte << _KIND_BITS | kind`
_SEEN_MASK: Final = 2047
_FEW_HITS: Final = 8


@final
class FastPath:
    def __init__(self, translator: Translator) -> None:
        tlb, port, replacement = translator.tlb, translator.port, translator.replacement
        self.translator: Final = translator
        self.tlb: Final = tlb
        self.fetch_tlb: Final = translator.fetch_tlb
        self.replacement: Final = replacement
        self.hits: Final = vec[i64]([0] * BATCH)
        self.seen: Final = vec[i64]([0] * (_SEEN_MASK + 1))
        self.every_hit_matters = (
            (replacement.watched != 0 and replacement.policy.counts_touches)
            or tlb.policy.wants_hits
            or translator.fetch_tlb.policy.wants_hits
        )
        self.plain_misses: i64 = 0  # the kinds of access whose misses it can do itself
        if (
            port.is_flat
            and translator.second_tlb is None
            and translator.walker.cache is None
            and tlb.policy.takes_oldest
            and tlb.prefetcher is None
            and tlb.n_sets & (tlb.n_sets - 1) == 0
        ):
            self.plain_misses = ALL_RIGHTS if translator.fetch_tlb is tlb else READ | WRITE

    def run(self, backlog: Backlog, space: AddressSpace) -> bool:
        """Make some of the next accesses. False if the first is for the translator."""
        translator, batch, port = self.translator, backlog.batch, self.translator.port
        if translator.accessed.wanted or port.is_logged():
            return False
        tlb, clock, log = self.tlb, translator.clock, translator.log
        residents, table = self.replacement.residents, space.table.ptes
        addresses = batch.addresses
        all_attributes = batch.attributes
        cells = table.cells
        words = tlb.ptes.words
        data = tlb.cached
        fetch = self.fetch_tlb.cached
        holders = tlb.holders
        hands = tlb.order.hands
        after = tlb.order.after
        bits = residents.frames.bits
        hits = self.hits
        shift, hash_shift, hash_mask = u64(translator.page_shift & 63), table.shift & 63, table.mask
        set_mask, read_cycles = tlb.n_sets - 1, translator.walker.read_cycles
        hit_cycles = tlb.hit_cycles + port.access_cycles
        fetch_extra = self.fetch_tlb.hit_cycles - tlb.hit_cycles
        plain_misses = 0 if tlb.missed.wanted else self.plain_misses
        is_flat = port.is_flat
        i = start = batch.position
        end = min(
            batch.count, i + min(BATCH, self.replacement.next_tick - residents.n_accesses - 1)
        )
        now, horizon, first_access = clock.now, clock.horizon, residents.n_accesses - i
        n_hits: i64 = 0  # that the policies have yet to hear of
        n_misses: i64 = 0
        n_reads: i64 = 0
        n_passed: i64 = 0  # to the translator
        n_fetches_passed: i64 = 0
        numbered = i  # `log.seq` has counted `numbered` of `i + n_misses`
        try:
            while i < end and now < horizon:
                address, attributes = addresses[i], all_attributes[i]
                page = i64(address >> shift)
                cell = (page * GOLDEN) >> hash_shift & hash_mask
                while cells[cell] != page and cells[cell] != ABSENT:
                    cell = (cell + 2) & hash_mask
                pte = cells[cell + 1]
                if pte < 0 or i64((address + u64(attributes >> SIZE_SHIFT) - 1) >> shift) != page:
                    break
                if (data[pte] & (READ | WRITE) | fetch[pte] & FETCH) & attributes:
                    hits[n_hits] = pte << _KIND_BITS | attributes & ALL_RIGHTS
                    n_hits += 1
                    if is_flat:
                        now += hit_cycles + (attributes >> 2 & 1) * fetch_extra
                    else:
                        batch.position = i
                        port.delay(TLB, tlb.hit_cycles + (attributes >> 2 & 1) * fetch_extra)
                        port.reach(batch, space, page, words[pte])
                        now = clock.now
                    i += 1
                    continue
                if n_hits > 0:
                    self._tell_policies(n_hits, first_access + i)
                    n_hits = 0
                word = words[pte]
                set_index = page >> (word >> ORDER_SHIFT & 63) & set_mask
                if word & attributes & plain_misses and holders[hands[set_index]] != NO_PTE:
                    slot = hands[set_index]
                    hands[set_index] = after[slot]
                    data[holders[slot]] = 0
                    holders[slot] = pte
                    data[pte] = slot << SLOT_SHIFT | HELD | word & ALL_RIGHTS
                    bits[word >> FRAME_SHIFT] |= REFERENCED | attributes & DIRTY
                    if word & WATCHED:
                        residents.n_accesses = first_access + i
                        self.replacement.policy.touch(word >> FRAME_SHIFT)
                    depth = (word >> LEVEL_SHIFT & 7) + 1
                    n_misses += 1
                    n_reads += depth
                    now += hit_cycles + depth * read_cycles
                    i += 1
                    continue
                if attributes & INCIDENTAL:
                    break
                log.seq += i + n_misses - numbered
                numbered = i + n_misses
                batch.position, residents.n_accesses, clock.now = i, first_access + i, now
                done = False
                try:
                    done = translator.translate(backlog, space, pte, page, attributes)
                finally:
                    now, horizon = clock.now, clock.horizon
                if not done:
                    break
                n_passed += 1
                n_fetches_passed += attributes >> 2 & 1
                i += 1
                if table.mask != hash_mask or len(words) + len(bits) != self._room():
                    break
        finally:
            self._tell_policies(n_hits, first_access + i)
            log.seq += i + n_misses - numbered
            batch.position, residents.n_accesses, clock.now = i, first_access + i, now
            n_fetches = translator.count(batch, start, i) - n_fetches_passed
            self._charge(tlb, i - start - n_passed - n_fetches, n_misses, n_reads)
            self._charge(self.fetch_tlb, n_fetches, 0, 0)
        return i > start or backlog.progress.waiting

    def _room(self) -> i64:
        """It changes when a fault has made a vector grow, which leaves a local one stale."""
        return len(self.tlb.ptes.words) + len(self.replacement.frames.bits)

    def _tell_policies(self, n: i64, n_accesses: i64) -> None:
        """Pass on the latest `n` hits, after which the machine had made `n_accesses`."""
        first: i64 = 0
        if n > _FEW_HITS and not self.every_hit_matters:
            first = self._keep_last_uses(n)
        for i in range(first, n):
            hit = self.hits[i]
            pte = hit >> _KIND_BITS
            if hit & FETCH:
                self.fetch_tlb.renew(pte)
            else:
                self.tlb.renew(pte)
            self.replacement.residents.n_accesses = n_accesses - n + i
            self.replacement.use(self.tlb.ptes.words[pte], hit)

    def _keep_last_uses(self, n: i64) -> i64:
        """Only the order of last use matters to LRU. Returns where the hits now start."""
        hits = self.hits
        seen = self.seen
        first = n
        for i in range(n - 1, -1, -1):
            hit = hits[i]
            if seen[hit & _SEEN_MASK] != hit:
                seen[hit & _SEEN_MASK] = hit
                first -= 1
                hits[first] = hit
        for i in range(first, n):
            seen[hits[i] & _SEEN_MASK] = 0
        return first

    def _charge(self, tlb: Tlb, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Count `n` lookups, whose cycles the clock has been moved on by."""
        account, walker = self.translator.clock.account, self.translator.walker
        account[tlb.lookups] += n
        account[tlb.hits] += n - n_misses
        account[tlb.misses] += n_misses
        account[walker.reads] += n_reads
        if self.translator.port.is_flat:
            account[TLB] += n * tlb.hit_cycles
            account[WALK] += n_reads * walker.read_cycles
            account[MEMORY] += n * self.translator.port.access_cycles
