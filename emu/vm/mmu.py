# compiled
"""One core's MMU: the loop that makes a thread's accesses, and charges for each."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import ACCESSES, IO_WAIT, MEMORY, SWITCH, TLB, WALK, WALK_READS, Clock
from emu.base.errors import Panic
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.access_event import describe_access, start_access
from emu.vm.backlog import ALL_RIGHTS, FETCH, INCIDENTAL, SIZE_SHIFT, Backlog, Batch
from emu.vm.entries import FLAGS, FRAME_SHIFT, LINE, NO_FRAME, READS_SHIFT
from emu.vm.hit_run import KIND_BITS, HitRun
from emu.vm.look_ahead import REACH, LookAhead
from emu.vm.memory import VirtualMemory
from emu.vm.space import AddressSpace
from emu.vm.tlb import Tlb

_STREAK: Final = 16  # after this many hits in a row, more are likely


@final
class Mmu:
    def __init__(self, config: Config, vm: VirtualMemory, clock: Clock) -> None:
        tlbs, policy = vm.tlbs.cores[clock.core], vm.pager.policy
        self.vm: Final = vm
        self.log: Final = vm.log
        self.clock: Final = clock
        self.entries: Final = vm.entries
        self.pager: Final = vm.pager
        self.tlbs: Final = tlbs
        self.page_shift: i64 = vm.page_shift
        self.access_cycles: i64 = config.memory.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.flush_cycles: i64 = config.mmu.flush_cycles
        self.accessed: Final = vm.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits
        self.hit_run: Final = HitRun(vm.entries, vm.page_shift, tlbs.data.place, tlbs.fetch.place)
        self.look_ahead: Final = LookAhead(vm.pager, vm.page_shift)
        self.streak: i64 = 0
        self.n_misses: i64 = 0  # since the last look ahead or run of hits
        self.has_more_caches = tlbs.second is not None or tlbs.walk_cache is not None
        self.every_hit_matters = (
            (policy is not None and policy.wants_touches and policy.counts_touches)
            or tlbs.data.policy.wants_hits
            or tlbs.fetch.policy.wants_hits
        )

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
                    self._fail(backlog)
                    raise
            else:
                backlog.pending = False
                return

    def _run_batch(self, backlog: Backlog, space: AddressSpace) -> None:
        """Translate each page of each access, lowest first, until one must be waited for.

        Speed: this is the inner loop, so the steps of a hit and of a plain miss are written out.
        """
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        account = clock.account
        cells = self.entries.cells
        shift = self.page_shift & 63
        offset_mask = u64((1 << shift) - 1)
        found_until: i64 = 0
        tlb = self.tlbs.data
        while batch.position < batch.count and clock.now < clock.horizon:
            i = batch.position
            address, shape = batch.addresses[i], batch.shapes[i]
            number = i64(address >> u64(shift))
            last = number + ((i64(address & offset_mask) + (shape >> SIZE_SHIFT) - 1) >> shift)
            if self.tlbs.fetch is not self.tlbs.data:
                tlb = self.tlbs.fetch if shape & FETCH else self.tlbs.data
            entry: i64 = ABSENT
            hit_line: i64 = 0
            if progress.waiting:
                number = self._retry(backlog, space, tlb)
            elif self.streak >= _STREAK and self._run_hits(batch, space):
                continue
            elif shape & INCIDENTAL and self._has_gone(space, number, last, shape):
                batch.position += 1
                continue
            else:
                if i < found_until:
                    i &= REACH - 1
                    entry = self.look_ahead.found[i]
                elif self.n_misses >= REACH // 4 and i + REACH <= batch.count:
                    self.n_misses = 0
                    found_until = self.look_ahead.find(batch, space.table.entries)
                    continue
                progress.miss_seq = progress.fault_seq = 0
                progress.first_frame = NO_FRAME
                if self.accessed.wanted:
                    start_access(progress, clock)
            while number <= last:
                depth: i64 = 0
                if entry == ABSENT:
                    entry = space.table.entries.get(number)
                    if entry == ABSENT:
                        depth = space.table.depth(number)
                        entry = self.vm.enter(space, number)
                        cells = self.entries.cells
                counter = tlb.counter
                account[counter] += 1
                account[TLB] += tlb.hit_cycles
                clock.now += tlb.hit_cycles
                slot, line = cells[entry + tlb.place], cells[entry + LINE]
                if slot >= 0:
                    account[counter + 1] += 1
                    self.streak += 1
                    tlb.hit(slot)
                else:
                    account[counter + 2] += 1
                    self.streak = 0
                    self.n_misses += 1
                    if tlb.missed.note():
                        tlb.describe_miss(entry, number, self.page_shift, space.name)
                    progress.miss_seq = self.log.seq
                    n_reads = cells[entry + FLAGS] >> READS_SHIFT & 0xF
                    if depth > 0 or self.has_more_caches:
                        n_reads = self._plan_walk(space, entry, number, depth)
                    account[WALK_READS] += n_reads
                    account[WALK] += n_reads * self.walk_cycles
                    clock.now += n_reads * self.walk_cycles
                if line & shape & ALL_RIGHTS:
                    self.pager.use(line, shape)
                    hit_line = line
                else:
                    if cells[entry + FLAGS] & shape & ALL_RIGHTS == 0:
                        raise self._violation(backlog, space)
                    ready_at = self.pager.fault(cells, entry, shape, clock)
                    progress.fault_seq = self.pager.fault_seq
                    if progress.fault_seq and not self._idle_until(ready_at):
                        backlog.stalled_until = ready_at
                        progress.page = number
                        progress.waiting = True
                        return
                    line = self.pager.validate(cells, entry, clock.now)
                if slot < 0:
                    tlb.fill(cells, entry, progress.miss_seq)
                    if self.has_more_caches:
                        self._fill_if_absent(self.tlbs.second, entry, progress.miss_seq)
                if progress.first_frame == NO_FRAME:
                    progress.first_frame = line >> FRAME_SHIFT
                account[MEMORY] += self.access_cycles
                clock.now += self.access_cycles
                number += 1
                entry = ABSENT
            account[ACCESSES] += 1
            if self.accessed.note_access(address, clock.now - progress.started_at):
                self.accessed.write(describe_access(self.vm, backlog, False), progress.cause())
            batch.position += 1
            self.pager.n_accesses += 1
            if self.pager.n_accesses == self.pager.next_tick:
                self.pager.tick()
            elif (
                shape & INCIDENTAL and hit_line != 0 and progress.miss_seq | progress.fault_seq == 0
            ):
                self._repeat_hit(batch, u64(last), hit_line)

    def _repeat_hit(self, batch: Batch, page: u64, line: i64) -> None:
        """Speed: an allocator's accesses come a few to a page, in batches too short for a run."""
        if self.accessed.wanted or self.every_hit_matters:
            return
        clock, pager, tlb = self.clock, self.pager, self.tlbs.data
        shift = u64(self.page_shift)
        room = clock.horizon - clock.now
        cycles = tlb.hit_cycles + self.access_cycles
        n: i64 = 0
        kinds: i64 = 0
        while batch.position < batch.count and n * cycles < room:
            address, shape = batch.addresses[batch.position], batch.shapes[batch.position]
            end = address + u64(shape >> SIZE_SHIFT) - 1
            if address >> shift != page or end >> shift != page or shape & FETCH:
                break
            if line & shape & ALL_RIGHTS == 0 or pager.n_accesses + n + 1 == pager.next_tick:
                break
            kinds |= shape
            n += 1
            batch.position += 1
        if n > 0:
            pager.use(line, kinds)
            self._count_lookups(tlb, n, True)
            clock.spend(MEMORY, n * self.access_cycles)
            clock.account[ACCESSES] += n
            pager.n_accesses += n
            self.log.seq += n

    def _plan_walk(self, space: AddressSpace, entry: i64, number: i64, depth: i64) -> i64:
        """Try the second TLB and the walk cache, and return how many entries must be read.

        `depth` is where a walk would have stopped, if the entry has only just been made.
        """
        cells, second = self.entries.cells, self.tlbs.second
        if second is not None:
            slot = cells[entry + second.place]
            self._count_lookups(second, 1, slot >= 0)
            if slot >= 0:
                second.hit(slot)
                return 0
            if second.missed.note():
                second.describe_miss(entry, number, self.page_shift, space.name)
        if depth == 0 or self.pager.validate(cells, entry, self.clock.now) != 0:
            depth = cells[entry + FLAGS] >> READS_SHIFT & 0xF
        cache = self.tlbs.walk_cache
        return depth if cache is None else cache.shorten(space.table, number, depth)

    def _idle_until(self, time: i64) -> bool:
        """Wait for a page. False if something else may run before the retry."""
        if time > self.clock.now:
            if self.contended:
                self.clock.stop_by(self.clock.now)
            self.clock.spend_some(IO_WAIT, time - self.clock.now)
        return self.clock.now < self.clock.horizon

    def _retry(self, backlog: Backlog, space: AddressSpace, first: Tlb) -> i64:
        """Finish with the page that was waited for, and return the number of the next.

        The retry is not counted, and cannot fault, even if the page has gone again meanwhile.
        """
        progress = backlog.progress
        progress.waiting = False
        entry = space.table.entries.get(progress.page)
        line: i64 = 0
        if entry != ABSENT:
            line = self.pager.validate(self.entries.cells, entry, self.clock.now)
        if line != 0:
            self._fill_if_absent(first, entry, progress.miss_seq)
            self._fill_if_absent(self.tlbs.second, entry, progress.miss_seq)
            if progress.first_frame == NO_FRAME:
                progress.first_frame = line >> FRAME_SHIFT
        self.clock.spend(MEMORY, self.access_cycles)
        return progress.page + 1

    def _fill_if_absent(self, tlb: Tlb | None, entry: i64, miss_seq: i64) -> None:
        if tlb is not None and self.entries.cells[entry + tlb.place] < 0:
            tlb.fill(self.entries.cells, entry, miss_seq)

    def _run_hits(self, batch: Batch, space: AddressSpace) -> bool:
        """Take the hits that come next all together. False if there were none."""
        self.streak = 0
        limit = batch.count - batch.position
        if limit < _STREAK or self.accessed.wanted or self.every_hit_matters:
            return False
        data, fetch, run = self.tlbs.data, self.tlbs.fetch, self.hit_run
        dearest = max(data.hit_cycles, fetch.hit_cycles) + self.access_cycles + 1
        limit = min(limit, (self.clock.horizon - self.clock.now) // dearest)
        limit = min(limit, self.pager.next_tick - self.pager.n_accesses - 1)
        n = run.scan(batch, space.table.entries, limit)
        for i in range(run.n_uses):
            entry, kind = run.uses[i] >> KIND_BITS, run.uses[i] & ALL_RIGHTS
            tlb = fetch if kind & FETCH else data
            tlb.hit(self.entries.cells[entry + tlb.place])
            self.pager.use(self.entries.cells[entry + LINE], kind)
        self._count_lookups(fetch, run.n_fetches, True)
        self._count_lookups(data, n - run.n_fetches, True)
        self.clock.spend(MEMORY, n * self.access_cycles)
        self.clock.account[ACCESSES] += n
        self.pager.n_accesses += n
        self.log.seq += n
        batch.position += n
        self.n_misses = 0
        if n < 2 * run.n_uses:
            self.streak = -16 * run.n_uses  # there were too few repeats for this to pay
        elif batch.position == batch.count:
            self.streak = _STREAK
        return n > 0

    def _count_lookups(self, tlb: Tlb, n: i64, hit: bool) -> None:
        account = self.clock.account
        account[tlb.counter] += n
        account[tlb.counter + 2 - i64(hit)] += n
        account[TLB] += n * tlb.hit_cycles
        self.clock.now += n * tlb.hit_cycles

    def _has_gone(self, space: AddressSpace, first: i64, last: i64, kind: i64) -> bool:
        entry = space.table.entries.get(first)
        if first == last and entry >= 0:
            return self.entries.cells[entry + FLAGS] & kind & ALL_RIGHTS == 0
        return not space.allows_pages(first, last, kind)

    def _violation(self, backlog: Backlog, space: AddressSpace) -> Panic:
        batch = backlog.batch
        shape = batch.shapes[batch.position]
        self.clock.spend(MEMORY, self.access_cycles)
        return space.violation(batch.addresses[batch.position], shape >> SIZE_SHIFT, shape)

    def _fail(self, backlog: Backlog) -> None:
        self.clock.account[ACCESSES] += 1
        address = backlog.batch.addresses[backlog.batch.position]
        if self.accessed.note_access(address, self.clock.now - backlog.progress.started_at):
            self.accessed.write(describe_access(self.vm, backlog, True), backlog.progress.cause())
        backlog.batch.position += 1
