# compiled
"""One core's MMU: the loop that makes a thread's accesses, and charges for each."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import ACCESSES, IO_WAIT, MEMORY, SWITCH, TLB, WALK, WALK_READS, Clock
from emu.base.errors import Panic
from emu.base.intmap import ABSENT, GOLDEN
from emu.config.schema import Config
from emu.vm.access_event import describe_access, start_access
from emu.vm.backlog import ALL_RIGHTS, FETCH, INCIDENTAL, READ, SIZE_SHIFT, WRITE, Backlog, Batch
from emu.vm.entries import (
    FLAGS,
    FRAME_SHIFT,
    LINE,
    NO_FRAME,
    NO_SLOT,
    NULL,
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

_LEAST_WINDOW: Final = 16


@final
class Mmu:
    def __init__(self, config: Config, vm: VirtualMemory, clock: Clock) -> None:
        tlbs, policy = vm.tlbs.cores[clock.core], vm.pager.policy
        self.vm: Final = vm
        self.log: Final = vm.log
        self.clock: Final = clock
        self.entries: Final = vm.entries
        self.pager: Final = vm.pager
        self.frames: Final = vm.frames
        self.tlbs: Final = tlbs
        self.tlb: Final = tlbs.data
        self.fetch_tlb: Final = tlbs.fetch
        self.page_shift: i64 = vm.page_shift
        self.offset_mask: u64 = vm.page_size - 1
        self.access_cycles: i64 = config.memory.access_cycles
        self.hit_cycles: i64 = tlbs.data.hit_cycles + self.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.flush_cycles: i64 = config.mmu.flush_cycles
        self.accessed: Final = vm.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits
        self.hit_run: Final = HitRun(vm.entries, vm.page_shift, tlbs.data.place, tlbs.fetch.place)
        self.look_ahead: Final = LookAhead(vm.pager, vm.page_shift)
        self.window: i64 = _LEAST_WINDOW
        self.calm: i64 = 0  # above 0, a run of hits is likely
        self.has_more_caches = tlbs.second is not None or tlbs.walk_cache is not None
        self.data_rights: i64 = ALL_RIGHTS if tlbs.fetch is tlbs.data else READ | WRITE
        n_sets = tlbs.data.n_sets
        self.misses_are_plain = (
            tlbs.data.policy.takes_oldest and n_sets & (n_sets - 1) == 0
        ) and not self.has_more_caches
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
        """Make accesses until one must be waited for, by the quickest way that suits them."""
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        while batch.position < batch.count and clock.now < clock.horizon:
            if progress.waiting or self.accessed.wanted or self.every_hit_matters:
                self._access(backlog, space, NULL)
            elif batch.count - batch.position < _LEAST_WINDOW:
                self._run_plain(backlog, space, batch.count)
            elif self.calm <= 0 or not self._run_hits(batch, space):
                self._run_window(backlog, space)
            if progress.waiting:
                return

    def _run_window(self, backlog: Backlog, space: AddressSpace) -> None:
        """Take some of a long batch, and judge from its misses how to take what follows."""
        end = min(backlog.batch.position + self.window, backlog.batch.count)
        if self.window == REACH:
            self.look_ahead.read(backlog.batch, space.table.entries)
        n_before = self.clock.account[self.tlb.counter + 2]
        self._run_plain(backlog, space, end)
        if self.clock.account[self.tlb.counter + 2] - n_before <= 1:
            self.calm += self.window
        else:
            self.calm = min(self.calm, 0)
        self.window = _LEAST_WINDOW if self.calm > 0 else min(2 * self.window, REACH)

    def _run_plain(self, backlog: Backlog, space: AddressSpace, end: i64) -> None:
        """Speed: accesses that only hit or only miss, in one page, are charged together.

        The table's probe, and the fill of a full set, are written out: a call costs as much.
        """
        clock, batch, pager, tlb = self.clock, backlog.batch, self.pager, self.tlb
        table, frames = space.table.entries, self.frames
        shift = u64(self.page_shift & 63)
        while True:
            cells = self.entries.cells
            misses_are_plain = self.misses_are_plain and not tlb.missed.wanted
            i = batch.position
            stop = min(end, i + pager.next_tick - pager.n_accesses - 1)
            room = clock.horizon - clock.now
            n_misses: i64 = 0
            n_reads: i64 = 0
            known: i64 = NULL
            while i < stop and room > 0:
                address, shape = batch.addresses[i], batch.shapes[i]
                page = i64(address >> shift)
                cell = ((page * GOLDEN) >> (table.shift & 63)) & table.mask
                while table.cells[cell] != page and table.cells[cell] != ABSENT:
                    cell = (cell + 2) & table.mask
                entry = table.cells[cell + 1]
                if entry < 0 or i64((address + u64(shape >> SIZE_SHIFT) - 1) >> shift) != page:
                    break
                line, slot = cells[entry + LINE], cells[entry + tlb.place]
                if line & shape & self.data_rights == 0 or (slot < 0 and not misses_are_plain):
                    known = entry
                    break
                if slot < 0:
                    set_index = page & (tlb.n_sets - 1)
                    slot = tlb.order.hands[set_index]
                    displaced = tlb.holders[slot]
                    if displaced == NULL or cells[entry + NUMBER] != page:  # room, or a large page
                        tlb.fill(cells, entry, 0)
                    else:
                        tlb.order.hands[set_index] = tlb.order.after[slot]
                        tlb.holders[slot] = entry
                        cells[displaced + tlb.place] = NO_SLOT
                        cells[entry + tlb.place] = slot
                    depth = cells[entry + FLAGS] >> READS_SHIFT & 0xF
                    n_misses += 1
                    n_reads += depth
                    room -= depth * self.walk_cycles
                elif tlb.order.after[slot] != tlb.order.hands[tlb.sets[slot]]:
                    tlb.hit(slot)  # it is not the newest already
                if (
                    line & WATCHED
                    or (REFERENCED | shape & DIRTY) & ~frames.bits[line >> FRAME_SHIFT]
                ):
                    pager.use(line, shape)
                room -= self.hit_cycles
                i += 1
            if i > batch.position:
                self._charge(batch, tlb, i - batch.position, n_misses, n_reads)
            if i == end or room <= 0 or not self._access(backlog, space, known):
                return

    def _charge(self, batch: Batch, tlb: Tlb, n: i64, n_misses: i64, n_reads: i64) -> None:
        """Account for the next `n` accesses, each of which was one lookup and no fault."""
        account = self.clock.account
        account[tlb.counter] += n
        account[tlb.counter + 1] += n - n_misses
        account[TLB] += n * tlb.hit_cycles
        account[MEMORY] += n * self.access_cycles
        account[ACCESSES] += n
        if n_misses > 0:
            account[tlb.counter + 2] += n_misses
            account[WALK_READS] += n_reads
            account[WALK] += n_reads * self.walk_cycles
        self.clock.now += n * (tlb.hit_cycles + self.access_cycles) + n_reads * self.walk_cycles
        self.log.seq += n + n_misses
        self.pager.n_accesses += n
        batch.position += n

    def _access(self, backlog: Backlog, space: AddressSpace, entry: i64) -> bool:
        """Translate each page of the next access, lowest first. False if one must be waited for.

        `entry` is the first page's, or NULL if that is not known.
        """
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        address, shape = batch.addresses[batch.position], batch.shapes[batch.position]
        shift = u64(self.page_shift & 63)
        number = i64(address >> shift)
        last = number + i64(((address & self.offset_mask) + u64(shape >> SIZE_SHIFT) - 1) >> shift)
        tlb = self.fetch_tlb if shape & FETCH else self.tlb
        if progress.waiting:
            number = self._retry(backlog, space, tlb)
        elif shape & INCIDENTAL and self._has_gone(space, number, last, shape):
            batch.position += 1
            return True
        else:
            progress.miss_seq = progress.fault_seq = 0
            progress.first_frame = NO_FRAME
            if self.accessed.wanted:
                start_access(progress, clock)
        while number <= last:
            if not self._translate(backlog, space, tlb, entry, number, shape):
                return False
            number += 1
            entry = NULL
        clock.account[ACCESSES] += 1
        if self.accessed.note_access(address, clock.now - progress.started_at):
            self.accessed.send(describe_access(self.vm, backlog, False))
        batch.position += 1
        self.pager.n_accesses += 1
        if self.pager.n_accesses == self.pager.next_tick:
            self.pager.tick()
        return True

    def _translate(
        self, backlog: Backlog, space: AddressSpace, tlb: Tlb, entry: i64, number: i64, shape: i64
    ) -> bool:
        clock, progress = self.clock, backlog.progress
        depth: i64 = 0
        if entry == NULL:
            entry = space.table.entries.get(number)
            if entry == ABSENT:
                depth = space.table.depth(number)
                entry = self.vm.enter(space, number)
        account, cells = clock.account, self.entries.cells
        account[tlb.counter] += 1
        account[TLB] += tlb.hit_cycles
        clock.now += tlb.hit_cycles
        slot, line = cells[entry + tlb.place], cells[entry + LINE]
        if slot >= 0:
            account[tlb.counter + 1] += 1
            tlb.hit(slot)
        else:
            account[tlb.counter + 2] += 1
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
        else:
            if cells[entry + FLAGS] & shape & ALL_RIGHTS == 0:
                raise self._violation(backlog, space)
            ready_at = self.pager.fault(cells, entry, shape, clock)
            progress.fault_seq = self.pager.fault_seq
            if progress.fault_seq and not self._idle_until(ready_at):
                backlog.stalled_until = ready_at
                progress.page = number
                progress.waiting = True
                return False
            line = self.pager.validate(cells, entry, clock.now)
        if slot < 0:
            tlb.fill(cells, entry, progress.miss_seq)
            if self.has_more_caches:
                self._fill_if_absent(self.tlbs.second, entry, progress.miss_seq)
        if progress.first_frame == NO_FRAME:
            progress.first_frame = line >> FRAME_SHIFT
        account[MEMORY] += self.access_cycles
        clock.now += self.access_cycles
        return True

    def _plan_walk(self, space: AddressSpace, entry: i64, number: i64, depth: i64) -> i64:
        """Try the second TLB and the walk cache, and return how many entries must be read.

        `depth` is where a walk would have stopped, if the entry has only just been made.
        """
        cells, second = self.entries.cells, self.tlbs.second
        if second is not None:
            slot = cells[entry + second.place]
            self.clock.account[second.counter] += 1
            self.clock.account[second.counter + 1 + i64(slot < 0)] += 1
            self.clock.spend(TLB, second.hit_cycles)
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
        limit = batch.count - batch.position
        data, fetch, run = self.tlb, self.fetch_tlb, self.hit_run
        dearest = max(data.hit_cycles, fetch.hit_cycles) + self.access_cycles + 1
        limit = min(limit, (self.clock.horizon - self.clock.now) // dearest)
        limit = min(limit, self.pager.next_tick - self.pager.n_accesses - 1)
        n = run.scan(batch, space.table.entries, limit)
        for i in range(run.n_uses):
            entry, kind = run.uses[i] >> KIND_BITS, run.uses[i] & ALL_RIGHTS
            tlb = fetch if kind & FETCH else data
            tlb.hit(self.entries.cells[entry + tlb.place])
            self.pager.use(self.entries.cells[entry + LINE], kind)
        self._charge(batch, fetch, run.n_fetches, 0, 0)
        self._charge(batch, data, n - run.n_fetches, 0, 0)
        if n < 4 * run.n_uses:
            self.calm = -16 * run.n_uses  # there were too few repeats for this to pay
        elif batch.position < batch.count:
            self.calm = 0
        return n > 0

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
            self.accessed.send(describe_access(self.vm, backlog, True))
        backlog.batch.position += 1
