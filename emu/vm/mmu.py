# compiled
"""One core's MMU: the loop that makes a thread's accesses, and charges for each."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import ACCESSES, IO_WAIT, MEMORY, SWITCH, TLB, WALK, WALK_READS, Clock
from emu.base.errors import Panic
from emu.config.schema import Config
from emu.vm.access_event import describe_access, start_access
from emu.vm.backlog import ALL_RIGHTS, FETCH, INCIDENTAL, SIZE_SHIFT, Backlog, Batch
from emu.vm.entries import FLAGS, FRAME_SHIFT, LINE, NO_FRAME, READS_SHIFT, WATCHED
from emu.vm.frames import DIRTY, REFERENCED
from emu.vm.hit_run import KIND_BITS, HitRun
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
        self.frames: Final = vm.frames
        self.pager: Final = vm.pager
        self.tlbs: Final = tlbs
        self.page_shift: i64 = vm.page_shift
        self.access_cycles: i64 = config.memory.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.flush_cycles: i64 = config.mmu.flush_cycles
        self.accessed: Final = vm.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits
        self.hit_run: Final = HitRun(vm.entries, vm.page_shift, tlbs.data.place, tlbs.fetch.place)
        self.streak: i64 = 0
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

        Speed: this is the inner loop, so the steps of a hit are written out in it.
        """
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        account = clock.account
        table = space.table.entries
        shift = self.page_shift
        offset_mask = u64((1 << shift) - 1)
        while batch.position < batch.count and clock.now < clock.horizon:
            address, shape = batch.addresses[batch.position], batch.shapes[batch.position]
            number = i64(address >> u64(shift))
            last = number + ((i64(address & offset_mask) + (shape >> SIZE_SHIFT) - 1) >> shift)
            tlb = self.tlbs.fetch if shape & FETCH else self.tlbs.data
            if progress.waiting:
                number = self._retry(backlog, space, tlb)
            elif self.streak >= _STREAK and self._run_hits(batch, space):
                continue
            elif shape & INCIDENTAL and self._has_gone(space, number, last, shape):
                batch.position += 1
                continue
            else:
                progress.miss_seq = progress.fault_seq = 0
                progress.first_frame = NO_FRAME
                if self.accessed.wanted:
                    start_access(progress, clock)
            while number <= last:
                entry = table.get(number)
                depth: i64 = 0
                if entry < 0:
                    depth = space.table.depth(number)
                    entry = self.vm.enter(space, number)
                account[tlb.counter] += 1
                account[TLB] += tlb.hit_cycles
                clock.now += tlb.hit_cycles
                slot = self.entries.cells[entry + tlb.place]
                if slot >= 0:
                    account[tlb.counter + 1] += 1
                    self.streak += 1
                    tlb.hit(slot)
                    line = self.entries.cells[entry + LINE]
                    if line & shape & ALL_RIGHTS == 0:
                        raise self._violation(backlog, space)
                    self._use(line, shape)
                else:
                    account[tlb.counter + 2] += 1
                    self.streak = 0
                    progress.page = number
                    line = self._miss(backlog, space, tlb, entry, depth, shape)
                    if progress.waiting:
                        return
                if progress.first_frame == NO_FRAME:
                    progress.first_frame = line >> FRAME_SHIFT
                account[MEMORY] += self.access_cycles
                clock.now += self.access_cycles
                number += 1
            account[ACCESSES] += 1
            if self.accessed.note():
                self.accessed.write(describe_access(self.vm, backlog, False), progress.cause())
            batch.position += 1
            self.pager.n_accesses += 1
            if self.pager.n_accesses == self.pager.next_tick:
                self.pager.tick()

    def _use(self, line: i64, kind: i64) -> None:
        self.frames.bits[line >> FRAME_SHIFT] |= REFERENCED | kind & DIRTY
        if line & WATCHED:
            policy = self.pager.policy
            assert policy is not None
            policy.touch(line >> FRAME_SHIFT)

    def _miss(
        self, backlog: Backlog, space: AddressSpace, first: Tlb, entry: i64, depth: i64, kind: i64
    ) -> i64:
        """Go on from a first-level miss. Returns the entry's line, unless the thread must wait.

        `depth` is where a walk would have stopped, if the entry has only just been made.
        """
        clock, progress = self.clock, backlog.progress
        if first.missed.note():
            first.describe_miss(entry, progress.page, self.page_shift)
        progress.miss_seq = self.log.seq
        line, flags = self.entries.cells[entry + LINE], self.entries.cells[entry + FLAGS]
        second = self.tlbs.second
        if second is not None and self._hits_second(second, entry, progress.page):
            second = None
        else:
            if line == 0:
                line = self.pager.validate(entry, clock.now)
            n_reads = flags >> READS_SHIFT & 0xF
            if line == 0 and depth > 0:
                n_reads = depth
            if self.tlbs.walk_cache is not None:
                n_reads = self.tlbs.walk_cache.shorten(space.table, progress.page, n_reads)
            account = clock.account
            account[WALK_READS] += n_reads
            account[WALK] += n_reads * self.walk_cycles
            clock.now += n_reads * self.walk_cycles
        if flags & kind & ALL_RIGHTS == 0:
            raise self._violation(backlog, space)
        if line != 0:
            self._use(line, kind)
        else:
            line = self._fault(backlog, entry, kind)
        if line != 0:
            first.fill(entry, progress.miss_seq)
            if second is not None:
                second.fill(entry, progress.miss_seq)
        return line

    def _hits_second(self, second: Tlb, entry: i64, number: i64) -> bool:
        slot = self.entries.cells[entry + second.place]
        self._count_lookups(second, 1, slot >= 0)
        if slot >= 0:
            second.hit(slot)
        elif second.missed.note():
            second.describe_miss(entry, number, self.page_shift)
        return slot >= 0

    def _fault(self, backlog: Backlog, entry: i64, kind: i64) -> i64:
        """Returns the entry's line, or 0 if something else may run before the retry."""
        clock = self.clock
        ready_at = self.pager.fault(entry, kind, clock)
        backlog.progress.fault_seq = self.pager.fault_seq
        if ready_at > clock.now:
            if self.contended:
                clock.stop_by(clock.now)
            clock.spend_some(IO_WAIT, ready_at - clock.now)
        if clock.now < clock.horizon:
            return self.pager.validate(entry, clock.now)
        backlog.stalled_until = ready_at
        backlog.progress.waiting = True
        return 0

    def _retry(self, backlog: Backlog, space: AddressSpace, first: Tlb) -> i64:
        """Finish with the page that was waited for, and return the number of the next.

        The retry is not counted, and cannot fault, even if the page has gone again meanwhile.
        """
        progress = backlog.progress
        progress.waiting = False
        entry = space.table.entries.get(progress.page)
        line: i64 = 0
        if entry >= 0:
            line = self.pager.validate(entry, self.clock.now)
        if line != 0:
            for tlb in (first, self.tlbs.second):
                if tlb is not None and self.entries.cells[entry + tlb.place] < 0:
                    tlb.fill(entry, progress.miss_seq)
            if progress.first_frame == NO_FRAME:
                progress.first_frame = line >> FRAME_SHIFT
        self.clock.spend(MEMORY, self.access_cycles)
        return progress.page + 1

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
            self._use(self.entries.cells[entry + LINE], kind)
        self._count_lookups(fetch, run.n_fetches, True)
        self._count_lookups(data, n - run.n_fetches, True)
        self.clock.spend(MEMORY, n * self.access_cycles)
        self.clock.account[ACCESSES] += n
        self.pager.n_accesses += n
        self.log.seq += n
        batch.position += n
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
        if self.accessed.note():
            self.accessed.write(describe_access(self.vm, backlog, True), backlog.progress.cause())
        backlog.batch.position += 1
