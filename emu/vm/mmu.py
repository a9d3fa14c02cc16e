# compiled
"""One core's MMU: the loop that makes a thread's accesses.

The `Translator` could make them all. The rest is for speed: it takes the commonest together, and
only where no one wants their events. Tests check that a run is the same either way.
"""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import ACCESSES, IO_WAIT, MEMORY, SWITCH, TLB, WALK, WALK_READS, Clock
from emu.base.errors import Panic
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, FETCH, READ, SIZE_SHIFT, WRITE, Batch
from emu.vm.backlog import Backlog
from emu.vm.entries import (
    FLAGS,
    FRAME_SHIFT,
    LINE,
    NUMBER,
    READS_SHIFT,
    WATCHED,
)
from emu.vm.frames import DIRTY, REFERENCED
from emu.vm.hit_run import KIND_BITS, HitRun
from emu.vm.look_ahead import REACH, LookAhead
from emu.vm.memory import VirtualMemory
from emu.vm.space import AddressSpace
from emu.vm.tlb import Tlb
from emu.vm.translator import Translator

_LEAST_WINDOW: Final = 16


@final
class Mmu:
    def __init__(self, config: Config, vm: VirtualMemory, clock: Clock) -> None:
        tlbs, policy = vm.tlbs.cores[clock.core], vm.pager.policy
        self.translator: Final = Translator(config, vm, clock)
        self.log: Final = vm.log
        self.clock: Final = clock
        self.entries: Final = vm.entries
        self.pager: Final = vm.pager
        self.frames: Final = vm.frames
        self.tlbs: Final = tlbs
        self.tlb: Final = tlbs.data
        self.page_shift: i64 = vm.page_shift
        self.access_cycles: i64 = config.memory.access_cycles
        self.hit_cycles: i64 = tlbs.data.hit_cycles + self.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.flush_cycles: i64 = config.mmu.flush_cycles
        self.hit_run: Final = HitRun(vm.entries, vm.page_shift, tlbs.data.place, tlbs.fetch.place)
        self.look_ahead: Final = LookAhead(vm.pager, vm.page_shift)
        self.window: i64 = _LEAST_WINDOW
        self.calm: i64 = 0  # above 0, a run of hits is likely
        self.every_hit_matters = (
            (policy is not None and policy.wants_touches and policy.counts_touches)
            or tlbs.data.policy.wants_hits
            or tlbs.fetch.policy.wants_hits
        )
        self.plain_kinds: i64 = ALL_RIGHTS if tlbs.fetch is tlbs.data else READ | WRITE
        if self.every_hit_matters:
            self.plain_kinds = 0

    def flush(self, reason: str) -> None:
        for tlb in self.tlbs.all:
            tlb.flush(self.log, reason)
        if self.tlbs.walk_cache is not None:
            self.tlbs.walk_cache.flush()
        self.clock.spend(SWITCH, self.flush_cycles)

    def run(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make the accesses owed, up to the horizon. Raises Panic for one that is not allowed."""
        clock = self.clock
        batch = backlog.batch
        while clock.now < clock.horizon:
            if backlog.stalled_until > clock.now:
                clock.spend_some(IO_WAIT, backlog.stalled_until - clock.now)
            elif batch.position < batch.count or backlog.refill():
                try:
                    self._run_batch(backlog, space)
                except Panic:
                    self.translator.fail(backlog)
                    raise
            else:
                backlog.pending = False
                return

    def _run_batch(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make accesses until one must be waited for, by the quickest way that suits them."""
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        while batch.position < batch.count and clock.now < clock.horizon:
            if progress.waiting or self.translator.accessed.wanted:
                self.translator.access(backlog, space)
            elif batch.count - batch.position < _LEAST_WINDOW:
                self._run_to(backlog, space, batch.count, False)
            elif self.calm <= 0 or self.every_hit_matters or not self._run_hits(batch, space):
                self._run_window(backlog, space)
            if progress.waiting:
                return

    def _run_window(self, backlog: Backlog, space: AddressSpace) -> None:
        """Take some of a long batch, and judge from its misses how to take what follows."""
        batch, misses = backlog.batch, self.tlb.counter + 2
        end = min(batch.position + self.window, batch.count)
        n_before = self.clock.account[misses]
        found = self.window == REACH and self.look_ahead.find(batch, end, space.table.entries)
        self._run_to(backlog, space, end, found)
        if self.clock.account[misses] - n_before <= 1:
            self.calm += self.window
        else:
            self.calm = min(self.calm, 0)
        if self.calm > 0 and not self.every_hit_matters:
            self.window = _LEAST_WINDOW
        elif self.window < REACH:
            self.window *= 2

    def _run_to(self, backlog: Backlog, space: AddressSpace, end: i64, found: bool) -> None:
        while not self._run_plain(backlog, space, end, found):
            if not self.translator.access(backlog, space):
                return

    def _run_plain(self, backlog: Backlog, space: AddressSpace, end: i64, found: bool) -> bool:
        """Speed: accesses within one known page. False if the next is for the translator.

        Those that only hit or only miss are charged together.
        """
        clock, batch, pager, tlb = self.clock, backlog.batch, self.pager, self.tlb
        table, cells, log = space.table.entries, self.entries.cells, self.log
        shift = u64(self.page_shift & 63)
        misses_are_plain = not (tlb.missed.wanted or self.translator.has_more_caches)
        i = start = batch.position
        stop = min(end, i + pager.next_tick - pager.n_accesses - 1)
        page: i64 = 0
        entry: i64 = ABSENT
        n_plain: i64 = 0
        n_misses: i64 = 0
        n_reads: i64 = 0
        try:
            while i < stop and clock.now < clock.horizon:
                address, shape = batch.addresses[i], batch.attributes[i]
                previous, page = page, i64(address >> shift)
                if found:
                    entry = self.look_ahead.found[i & (REACH - 1)]
                if entry == ABSENT or (page != previous and not found):
                    entry = table.get(page)
                if entry < 0 or i64((address + u64(shape >> SIZE_SHIFT) - 1) >> shift) != page:
                    break
                line, slot = cells[entry + LINE], cells[entry + tlb.place]
                if line & shape & self.plain_kinds == 0 or (slot < 0 and not misses_are_plain):
                    if cells[entry + FLAGS] & shape & ALL_RIGHTS == 0:
                        break
                    if not self.translator.translate(backlog, space, entry, page, shape):
                        return True
                else:
                    if slot < 0:
                        if cells[entry + NUMBER] == page:  # so as not to wait for the record
                            tlb.fill_as(cells, page, entry, 0)
                        else:
                            tlb.fill(cells, entry, 0)
                        depth = cells[entry + FLAGS] >> READS_SHIFT & 0xF
                        n_misses += 1
                        n_reads += depth
                        log.seq += 1
                        clock.now += depth * self.walk_cycles
                    elif tlb.order.after[slot] != tlb.order.hands[tlb.sets[slot]]:
                        tlb.hit(slot)  # it is not the newest already
                    unset = (REFERENCED | shape & DIRTY) & ~self.frames.bits[line >> FRAME_SHIFT]
                    if line & WATCHED or unset:
                        pager.use(line, shape)
                    clock.now += self.hit_cycles
                    n_plain += 1
                log.seq += 1
                pager.n_accesses += 1
                i += 1
        finally:
            batch.position = i
            self._charge(tlb, i - start, n_plain, n_misses, n_reads)
        return i >= end or clock.now >= clock.horizon

    def _charge(self, tlb: Tlb, n_accesses: i64, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Enter accesses in the account, with `n` lookups that had no fault. Time is not moved."""
        account = self.clock.account
        account[ACCESSES] += n_accesses
        account[tlb.counter] += n
        account[tlb.counter + 1] += n - n_misses
        account[TLB] += n * tlb.hit_cycles
        account[MEMORY] += n * self.access_cycles
        if n_misses > 0:
            account[tlb.counter + 2] += n_misses
            account[WALK_READS] += n_reads
            account[WALK] += n_reads * self.walk_cycles

    def _run_hits(self, batch: Batch, space: AddressSpace) -> bool:
        """Take the hits that come next all together. False if there were none."""
        limit = batch.count - batch.position
        data, fetch, run = self.tlb, self.tlbs.fetch, self.hit_run
        dearest = max(data.hit_cycles, fetch.hit_cycles) + self.access_cycles + 1
        limit = min(limit, (self.clock.horizon - self.clock.now) // dearest)
        limit = min(limit, self.pager.next_tick - self.pager.n_accesses - 1)
        n = run.scan(batch, space.table.entries, limit)
        for i in range(run.n_uses):
            entry, kind = run.uses[i] >> KIND_BITS, run.uses[i] & ALL_RIGHTS
            tlb = fetch if kind & FETCH else data
            tlb.hit(self.entries.cells[entry + tlb.place])
            self.pager.use(self.entries.cells[entry + LINE], kind)
        self._charge(fetch, 0, run.n_fetches, 0, 0)
        self._charge(data, n, n - run.n_fetches, 0, 0)
        self.clock.now += n * self.hit_cycles + run.n_fetches * (fetch.hit_cycles - data.hit_cycles)
        self.log.seq += n
        self.pager.n_accesses += n
        batch.position += n
        if n < 4 * run.n_uses:
            self.calm = -16 * run.n_uses  # there were too few repeats for this to pay
        elif batch.position < batch.count:
            self.calm = 0
        return n > 0
