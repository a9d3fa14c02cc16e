# compiled
"""One core's MMU: the loop that makes a thread's accesses, and charges for each."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import (
    ACCESSES,
    FAULT,
    IO_WAIT,
    MEMORY,
    PARTS,
    SWITCH,
    TLB,
    WALK,
    WALK_READS,
    Clock,
)
from emu.base.errors import Panic
from emu.base.events import Record
from emu.config.schema import Config
from emu.vm.backlog import ALL_RIGHTS, FETCH, INCIDENTAL, SIZE_SHIFT, Backlog, Batch, kind_name
from emu.vm.frames import DIRTY, REFERENCED
from emu.vm.memory import VirtualMemory
from emu.vm.pages import NO_FRAME, Entry
from emu.vm.space import AddressSpace
from emu.vm.tlb import FRAME_SHIFT, WATCHED, Tlb

_ACCESS_PARTS: Final = [TLB, WALK, FAULT, MEMORY]


@final
class Mmu:
    def __init__(self, config: Config, vm: VirtualMemory, clock: Clock) -> None:
        self.vm = vm
        self.log = vm.log
        self.clock = clock
        self.frames = vm.frames
        self.pager = vm.pager
        self.tlbs = vm.tlbs.cores[clock.core]
        self.page_shift: i64 = vm.page_shift
        self.access_cycles: i64 = config.memory.access_cycles
        self.walk_cycles: i64 = config.mmu.walk_cycles
        self.flush_cycles: i64 = config.mmu.flush_cycles
        self.accessed = vm.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits

    def flush(self, reason: str) -> None:
        for tlb in self.tlbs.all:
            tlb.flush(self.log, reason)
        self.clock.spend(SWITCH, self.flush_cycles)

    def run(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make the accesses owed, up to the horizon. Raises Panic for one that is not allowed."""
        clock = self.clock
        batch = backlog.batch
        while clock.now < clock.horizon:
            if backlog.progress.awaited is not None:
                self._wait_for_page(backlog, space)
            elif batch.position < batch.count or backlog.refill():
                if not self.accessed.wanted:
                    self._run_hits(batch, space)
                if batch.position < batch.count and clock.now < clock.horizon:
                    self._begin(backlog, space)
            else:
                backlog.pending = False
                return

    def _run_hits(self, batch: Batch, space: AddressSpace) -> None:
        """Speed: take the accesses that stay in one page and hit, and charge for them together."""
        data, fetch = self.tlbs.data, self.tlbs.fetch
        entries = space.table.entries
        addresses, shapes = batch.addresses, batch.shapes
        shift = u64(self.page_shift)
        page_size: i64 = 1 << self.page_shift
        offset_mask = u64(page_size - 1)
        room = self.clock.horizon - self.clock.now
        access_cycles = self.access_cycles
        n_fetches: i64 = 0
        i, count = batch.position, batch.count
        while i < count and room > 0:
            address, shape = addresses[i], shapes[i]
            tlb = fetch if shape & FETCH else data
            slot = tlb.find(entries.get(i64(address >> shift)))
            if slot < 0 or i64(address & offset_mask) + (shape >> SIZE_SHIFT) > page_size:
                break
            line = tlb.lines[slot]
            if line & shape & ALL_RIGHTS == 0:
                break
            tlb.hit(slot)
            self._use(line, shape)
            room -= tlb.hit_cycles + access_cycles
            n_fetches += (shape & FETCH) >> 2
            i += 1
        n = i - batch.position
        if n > 0:
            batch.position = i
            self._count_lookups(fetch, n_fetches, True)
            self._count_lookups(data, n - n_fetches, True)
            self.clock.spend(MEMORY, n * access_cycles)
            self.clock.account[ACCESSES] += n
            self.log.seq += n

    def _use(self, line: i64, kind: i64) -> None:
        self.frames.bits[line >> FRAME_SHIFT] |= REFERENCED | kind & DIRTY
        if line & WATCHED:
            policy = self.pager.policy
            assert policy is not None
            policy.touch(line >> FRAME_SHIFT)

    def _count_lookups(self, tlb: Tlb, n: i64, hit: bool) -> None:
        clock = self.clock
        clock.account[tlb.counter] += n
        clock.account[tlb.counter + (1 if hit else 2)] += n
        clock.spend(TLB, n * tlb.hit_cycles)

    def _begin(self, backlog: Backlog, space: AddressSpace) -> None:
        batch, progress = backlog.batch, backlog.progress
        address, shape = batch.addresses[batch.position], batch.shapes[batch.position]
        if shape & INCIDENTAL and not space.allows(address, shape >> SIZE_SHIFT, shape):
            batch.position += 1
            return
        progress.page = i64(address >> u64(self.page_shift))
        progress.first_frame = NO_FRAME
        progress.miss_seq = 0
        progress.fault_seq = 0
        if self.accessed.wanted:
            progress.started_at = self.clock.now
            progress.account_at_start = [self.clock.account[part] for part in _ACCESS_PARTS]
        self._continue(backlog, space)

    def _continue(self, backlog: Backlog, space: AddressSpace) -> None:
        """Translate the access's remaining pages, lowest first, unless one must be waited for."""
        batch, progress = backlog.batch, backlog.progress
        address, shape = batch.addresses[batch.position], batch.shapes[batch.position]
        last = self._last_page(address, shape)
        while progress.page <= last:
            try:
                self._translate(backlog, space, shape)
            except Panic:
                self._finish(backlog, True)
                raise
            if progress.awaited is not None:
                return
        self._finish(backlog, False)

    def _last_page(self, address: u64, shape: i64) -> i64:
        offset = i64(address & u64((1 << self.page_shift) - 1))
        further = (offset + (shape >> SIZE_SHIFT) - 1) >> self.page_shift
        return i64(address >> u64(self.page_shift)) + further

    def _translate(self, backlog: Backlog, space: AddressSpace, kind: i64) -> None:
        progress = backlog.progress
        number = progress.page
        index = space.table.entries.get(number)
        first = self.tlbs.fetch if kind & FETCH else self.tlbs.data
        line = self._look_up(first, index, number)
        if line < 0:
            progress.miss_seq = self.log.seq
            second = self.tlbs.second
            if second is not None:
                line = self._look_up(second, index, number)
            if line < 0:
                self._walk(backlog, space, index, kind)
                return
            first.fill(index, number, line, progress.miss_seq)
        if line & kind & ALL_RIGHTS == 0:
            raise self._violation(backlog, space)
        self._use(line, kind)
        self._reach_memory(backlog, line >> FRAME_SHIFT)

    def _look_up(self, tlb: Tlb, index: i64, number: i64) -> i64:
        """The line that the TLB holds for an entry; negative on a miss."""
        slot = tlb.find(index)
        self._count_lookups(tlb, 1, slot >= 0)
        if slot >= 0:
            tlb.hit(slot)
            return tlb.lines[slot]
        if tlb.missed.note():
            tlb.describe_miss(index, number, self.page_shift)
        return -1

    def _walk(self, backlog: Backlog, space: AddressSpace, index: i64, kind: i64) -> None:
        clock, progress = self.clock, backlog.progress
        n_reads = space.table.levels if index >= 0 else space.table.depth(progress.page)
        clock.account[WALK_READS] += n_reads
        clock.spend(WALK, n_reads * self.walk_cycles)
        entry = self.vm.entries[index] if index >= 0 else self.vm.enter(space, progress.page)
        if entry is None or entry.rights & kind == 0:
            raise self._violation(backlog, space)
        page = entry.page
        if page.frame != NO_FRAME and page.ready_at <= clock.now:
            self._use(self._install(backlog, entry, kind), kind)
            self._reach_memory(backlog, page.frame)
            return
        progress.fault_seq = self.pager.fault(entry, kind)
        progress.awaited = entry
        backlog.stalled_until = page.ready_at
        if self.contended and page.ready_at > clock.now:
            clock.stop_by(clock.now)

    def _wait_for_page(self, backlog: Backlog, space: AddressSpace) -> None:
        """Idle until the page is in, then retry. The retry is not counted, and cannot fault."""
        clock, progress = self.clock, backlog.progress
        if backlog.stalled_until > clock.now:
            clock.spend_some(IO_WAIT, backlog.stalled_until - clock.now)
            return
        entry = progress.awaited
        assert entry is not None
        progress.awaited = None
        page = entry.page
        if entry.rights != 0 and page.frame != NO_FRAME and page.ready_at <= clock.now:
            self._install(backlog, entry, backlog.batch.shapes[backlog.batch.position])
        self._reach_memory(backlog, page.frame)
        self._continue(backlog, space)

    def _install(self, backlog: Backlog, entry: Entry, kind: i64) -> i64:
        """Validate the entry and cache it, and return its line."""
        entry.valid = True
        line = entry.page.frame << FRAME_SHIFT | entry.rights
        policy = self.pager.policy
        if policy is not None and policy.wants_touches and entry.page.pageable:
            line |= WATCHED
        seq = backlog.progress.miss_seq
        first = self.tlbs.fetch if kind & FETCH else self.tlbs.data
        second = self.tlbs.second
        # Another thread may have cached it while this one waited.
        if first.find(entry.index) < 0:
            first.fill(entry.index, entry.number, line, seq)
        if second is not None and second.find(entry.index) < 0:
            second.fill(entry.index, entry.number, line, seq)
        return line

    def _reach_memory(self, backlog: Backlog, frame: i64) -> None:
        progress = backlog.progress
        if progress.first_frame == NO_FRAME:
            progress.first_frame = frame
        progress.page += 1
        self.clock.spend(MEMORY, self.access_cycles)

    def _violation(self, backlog: Backlog, space: AddressSpace) -> Panic:
        batch = backlog.batch
        shape = batch.shapes[batch.position]
        self._reach_memory(backlog, NO_FRAME)
        return space.violation(batch.addresses[batch.position], shape >> SIZE_SHIFT, shape)

    def _finish(self, backlog: Backlog, failed: bool) -> None:
        self.clock.account[ACCESSES] += 1
        if self.accessed.note():
            self._describe(backlog, failed)
        backlog.batch.position += 1

    def _describe(self, backlog: Backlog, failed: bool) -> None:
        batch, progress = backlog.batch, backlog.progress
        address: int = batch.addresses[batch.position]
        shape = batch.shapes[batch.position]
        latency = self.clock.now - progress.started_at
        fields: Record = {
            "address": hex(address),
            "size": shape >> SIZE_SHIFT,
            "access": kind_name(shape),
        }
        if failed:
            fields["failed"] = True
        elif progress.first_frame != NO_FRAME:
            base = int(self.frames.numbers[progress.first_frame]) << self.vm.page_shift
            fields["physical"] = hex(base + address % self.vm.page_size)
        parts: dict[str, int] = {}
        waited = latency
        for i, part in enumerate(_ACCESS_PARTS):
            cycles = self.clock.account[part] - progress.account_at_start[i]
            waited -= cycles
            if cycles:
                parts[PARTS[part]] = cycles
        if waited:
            parts["io_wait"] = waited
        fields["cycles"] = latency
        fields["parts"] = parts
        if progress.miss_seq:
            fields["miss"] = progress.miss_seq
        self.accessed.write(fields, progress.fault_seq or progress.miss_seq)
