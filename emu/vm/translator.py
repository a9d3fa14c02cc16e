# compiled
"""One access, in full: its lookups, walks, faults and fills, each with its cycles and event."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import ACCESSES, IO_WAIT, MEMORY, TLB, WALK, WALK_READS, Clock
from emu.base.errors import Panic
from emu.base.intmap import ABSENT
from emu.config.schema import Config
from emu.vm.access import ALL_RIGHTS, FETCH, INCIDENTAL, SIZE_SHIFT
from emu.vm.access_event import describe_access, start_access
from emu.vm.backlog import Backlog
from emu.vm.entries import FLAGS, FRAME_SHIFT, LINE, NO_FRAME, READS_SHIFT
from emu.vm.memory import VirtualMemory
from emu.vm.space import AddressSpace
from emu.vm.tlb import Tlb


@final
class Translator:
    def __init__(self, config: Config, vm: VirtualMemory, clock: Clock) -> None:
        tlbs = vm.tlbs.cores[clock.core]
        self.vm: Final = vm
        self.log: Final = vm.log
        self.clock: Final = clock
        self.entries: Final = vm.entries
        self.pager: Final = vm.pager
        self.tlbs: Final = tlbs
        self.tlb: Final = tlbs.data
        self.fetch_tlb: Final = tlbs.fetch
        self.has_more_caches = tlbs.second is not None or tlbs.walk_cache is not None
        self.page_shift: i64 = vm.page_shift
        self.offset_mask: u64 = vm.page_size - 1
        self.access_cycles: i64 = config.memory.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.accessed: Final = vm.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits

    def access(self, backlog: Backlog, space: AddressSpace) -> bool:
        """Translate each page of the next access, lowest first. False if one must be waited for."""
        clock, batch, progress = self.clock, backlog.batch, backlog.progress
        address, shape = batch.addresses[batch.position], batch.attributes[batch.position]
        shift = u64(self.page_shift & 63)
        number = i64(address >> shift)
        last = number + i64(((address & self.offset_mask) + u64(shape >> SIZE_SHIFT) - 1) >> shift)
        if progress.waiting:
            number = self._retry(backlog, space, self.fetch_tlb if shape & FETCH else self.tlb)
        elif shape & INCIDENTAL and self._has_gone(space, number, last, shape):
            batch.position += 1
            return True
        else:
            progress.miss_seq = progress.fault_seq = 0
            progress.first_frame = NO_FRAME
            if self.accessed.wanted:
                start_access(progress, clock)
        while number <= last:
            if not self.translate(backlog, space, space.table.entries.get(number), number, shape):
                return False
            number += 1
        clock.account[ACCESSES] += 1
        if self.accessed.note_access(address, clock.now - progress.started_at):
            self.accessed.send(describe_access(self.vm, backlog, False))
        batch.position += 1
        self.pager.n_accesses += 1
        if self.pager.n_accesses == self.pager.next_tick:
            self.pager.tick()
        return True

    def translate(
        self, backlog: Backlog, space: AddressSpace, entry: i64, number: i64, shape: i64
    ) -> bool:
        """Look up one page, whose `entry` may be ABSENT. False if it must be waited for."""
        clock, progress = self.clock, backlog.progress
        depth: i64 = 0
        if entry == ABSENT:
            depth = space.table.depth(number)
            entry = self.vm.enter(space, number)
        tlb = self.fetch_tlb if shape & FETCH else self.tlb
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

    def fail(self, backlog: Backlog) -> None:
        """End the access that has just raised Panic."""
        self.clock.account[ACCESSES] += 1
        address = backlog.batch.addresses[backlog.batch.position]
        if self.accessed.note_access(address, self.clock.now - backlog.progress.started_at):
            self.accessed.send(describe_access(self.vm, backlog, True))
        backlog.batch.position += 1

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

    def _has_gone(self, space: AddressSpace, first: i64, last: i64, kind: i64) -> bool:
        entry = space.table.entries.get(first)
        if first == last and entry >= 0:
            return self.entries.cells[entry + FLAGS] & kind & ALL_RIGHTS == 0
        return not space.allows_pages(first, last, kind)

    def _violation(self, backlog: Backlog, space: AddressSpace) -> Panic:
        batch = backlog.batch
        shape = batch.attributes[batch.position]
        self.clock.spend(MEMORY, self.access_cycles)
        return space.violation(batch.addresses[batch.position], shape >> SIZE_SHIFT, shape)
