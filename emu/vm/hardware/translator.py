# compiled
"""The way of one access: TLB, walker, fault, and the port to memory."""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import IO_WAIT, MEMORY, TLB, Clock, counter
from emu.base.errors import Panic
from emu.base.events import EventLog
from emu.base.intmap import ABSENT
from emu.config.mmu import MmuConfig
from emu.vm.access import (
    ALL_RIGHTS,
    FETCH,
    INCIDENTAL,
    SIZE_SHIFT,
    Batch,
)
from emu.vm.backlog import Backlog
from emu.vm.hardware.access_event import describe_access, describe_walk, start_access
from emu.vm.hardware.port import Port
from emu.vm.hardware.tlb import Tlb
from emu.vm.hardware.walker import Walker
from emu.vm.prefetcher import Prefetcher
from emu.vm.replacement import Replacement
from emu.vm.spaces.space import AddressSpace
from emu.vm.tables.ptes import NO_PTE, ORDER_SHIFT, VALID, Ptes

# Speed: these spread the fields of an access's attributes apart, so that one sum counts them all.
_TALLIED: Final = 0x3FF6
_SPREAD: Final = 0x10004001
_TALLY: Final = 0x3FF00010002


class FaultHandler:
    """What the hardware asks of the kernel."""

    def __init__(self) -> None:
        self.seq: i64 = 0  # of the event of the latest `fault`; 0 if that turned out to be none
        self.pte: i64 = NO_PTE  # the page's entry after that: another, if a huge page was split

    def enter(self, space: AddressSpace, page: i64, kind: i64) -> i64:
        """Make the entry of a page that is touched for the first time. NO_PTE if there is none."""
        raise NotImplementedError

    def fault(self, space: AddressSpace, pte: i64, page: i64, kind: i64) -> i64:
        """Serve an access that the entry grants but cannot allow yet. Returns when it can."""
        raise NotImplementedError

    def is_usable(self, pte: i64) -> bool:
        """Whether an entry is valid, or can be made so with no fault."""
        raise NotImplementedError

    def validate(self, pte: i64) -> i64:
        """Make an entry valid if it is usable, and return its word; or else 0."""
        raise NotImplementedError


@final
class Translator:
    def __init__(
        self,
        config: MmuConfig,
        tlbs: dict[str, Tlb],
        port: Port,
        handler: FaultHandler,
        replacement: Replacement,
    ) -> None:
        tlb = tlbs["tlb"]
        self.log: Final[EventLog] = tlb.log
        self.ptes: Final[Ptes] = tlb.ptes
        self.clock: Final[Clock] = port.clock
        self.tlb: Final = tlb
        self.fetch_tlb: Final = tlbs.get("itlb", tlb)
        self.second_tlb: Final = tlbs.get("l2_tlb")
        self.walker: Final = Walker(config, port, port.clock)
        self.port: Final = port
        self.handler: Final = handler
        self.replacement: Final = replacement
        self.page_shift: i64 = config.page_shift
        self.offset_mask: u64 = config.page_size - 1
        self.accessed: Final = tlb.log.channel("access")
        self.contended = False  # another thread could use the core while this one waits
        self.accesses: i64 = counter("accesses")
        self.reads: i64 = counter("accesses.read")
        self.writes: i64 = counter("accesses.write")
        self.fetches: i64 = counter("accesses.fetch")
        self.instructions: i64 = counter("instructions")

    def access(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make the next access, a page at a time. It may stop midway, to wait for one."""
        batch, progress = backlog.batch, backlog.progress
        address, attributes = batch.addresses[batch.position], batch.attributes[batch.position]
        shift = u64(self.page_shift & 63)
        page = i64(address >> shift)
        last = page + i64(
            ((address & self.offset_mask) + u64(attributes >> SIZE_SHIFT) - 1) >> shift
        )
        if progress.waiting:
            progress.waiting = False
            pte = max(space.table.ptes.get(progress.page), NO_PTE)
            self._retry(backlog, space, pte, progress.page, attributes)
            page = progress.page + 1
        elif attributes & INCIDENTAL and self._has_gone(space, page, last, attributes):
            batch.position += 1
            return
        else:
            progress.miss_seq = progress.fault_seq = 0
            if self.accessed.wanted:
                start_access(progress, self.clock)
        while page <= last:
            if not self.translate(backlog, space, space.table.ptes.get(page), page, attributes):
                return
            page += 1
        self.finish(backlog, False)
        self.replacement.count_access()

    def translate(
        self, backlog: Backlog, space: AddressSpace, pte: i64, page: i64, attributes: i64
    ) -> bool:
        """Take the access to one page, whose `pte` may be ABSENT. False if it must wait."""
        depth: i64 = 0
        if pte == ABSENT:
            depth = space.table.depth(page)
            pte = self.handler.enter(space, page, attributes)
        if attributes & FETCH:
            hit = self._look_up(self.fetch_tlb, space, pte, page)
        else:
            hit = self._look_up(self.tlb, space, pte, page)
        if not hit:
            backlog.progress.miss_seq = self.log.seq
            if self.second_tlb is None or not self._look_up(self.second_tlb, space, pte, page):
                self._walk(backlog, space, pte, page, depth)
        word = self.ptes.words[pte]
        if word & attributes & ALL_RIGHTS:
            self.replacement.use(word, attributes)
            if not hit:
                self._fill(backlog, space, pte, page, attributes)
            self._reach(backlog, space, page, word)
        elif self._fault(backlog, space, pte, page, attributes):
            self._retry(backlog, space, self.handler.pte, page, attributes)
        else:
            return False
        return True

    def finish(self, backlog: Backlog, failed: bool) -> None:
        """Count and log the access that has just been made, or has raised Panic."""
        batch = backlog.batch
        cycles = self.clock.now - backlog.progress.started_at
        if self.accessed.note_access(batch.addresses[batch.position], cycles):
            self.accessed.send(describe_access(self.log, backlog, self.page_shift, failed))
        self.count(batch, 1)

    def count(self, batch: Batch, n: i64) -> i64:  # unchecked
        """Count the next `n` accesses as made, and pass them. Returns how many are fetches."""
        attributes = batch.attributes
        tally: i64 = 0  # | instructions (30) | fetches (16) | writes (15) | 0 |
        for i in range(batch.position, batch.position + n):
            tally += (attributes[i] & _TALLIED) * _SPREAD & _TALLY
        batch.position += n
        writes, fetches = tally >> 1 & 0x7FFF, tally >> 16 & 0xFFFF
        counters = self.clock.counters
        counters[self.accesses] += n
        counters[self.reads] += n - writes - fetches
        counters[self.writes] += writes
        counters[self.fetches] += fetches
        counters[self.instructions] += tally >> 32
        return fetches

    def count_hits(self, batch: Batch, n: i64) -> None:
        """`count`, for accesses that each hit once in a first TLB. On flat costs, pay for them."""
        n_fetches = self.count(batch, n)
        self._count_hits(self.tlb, n - n_fetches)
        self._count_hits(self.fetch_tlb, n_fetches)

    def _count_hits(self, tlb: Tlb, n: i64) -> None:  # inline
        self.clock.counters[tlb.lookups] += n
        self.clock.counters[tlb.hits] += n
        if self.port.is_flat:
            self.clock.spend(TLB, n * tlb.hit_cycles)
            self.clock.spend(MEMORY, n * self.port.access_cycles)

    def _look_up(self, tlb: Tlb, space: AddressSpace, pte: i64, page: i64) -> bool:
        self.port.delay(TLB, tlb.hit_cycles)
        if tlb.look_up(pte):
            return True
        if tlb.missed.note():
            tlb.describe_miss(pte, page, self.page_shift, space.name)
        return False

    def _walk(self, backlog: Backlog, space: AddressSpace, pte: i64, page: i64, depth: i64) -> None:
        """`depth` is where the tables ended, if the entry has only just been made; or else 0."""
        if depth == 0 or self.handler.is_usable(pte):
            depth = self.ptes.level(pte) + 1
        start = self.walker.walk(space.table, page, depth)
        if self.accessed.wanted:
            valid = self.handler.is_usable(pte)
            backlog.progress.walks.append(describe_walk(space.table, page, start, depth, valid))

    def _fault(
        self, backlog: Backlog, space: AddressSpace, pte: i64, page: i64, attributes: i64
    ) -> bool:
        """Trap to the kernel. False if something else may run before the page is ready."""
        clock, progress = self.clock, backlog.progress
        if self.ptes.protection(pte) & attributes == 0:
            raise self._violation(backlog, space)
        ready_at = self.handler.fault(space, pte, page, attributes)
        progress.fault_seq = self.handler.seq
        if progress.fault_seq == 0:
            return True
        self.port.drain()
        if ready_at > clock.now:
            if self.contended:
                clock.stop_by(clock.now)
            clock.spend_some(IO_WAIT, ready_at - clock.now)
        if clock.now < clock.horizon:
            return True
        backlog.stalled_until = ready_at
        progress.page = page
        progress.waiting = True
        return False

    def _retry(
        self, backlog: Backlog, space: AddressSpace, pte: i64, page: i64, attributes: i64
    ) -> None:
        """It is not counted, and cannot fault, even if the page has gone again meanwhile."""
        word = self.handler.validate(pte)
        if word == 0:
            self.port.reach_nothing()
        else:
            self._fill(backlog, space, pte, page, attributes)
            self._reach(backlog, space, page, word)

    def _fill(
        self, backlog: Backlog, space: AddressSpace, pte: i64, page: i64, attributes: i64
    ) -> None:
        if attributes & FETCH:
            self._fill_one(self.fetch_tlb, backlog, space, pte, page)
        else:
            self._fill_one(self.tlb, backlog, space, pte, page)
        if self.second_tlb is not None and not self.second_tlb.holds(pte):
            self._fill_one(self.second_tlb, backlog, space, pte, page)

    def _fill_one(
        self, tlb: Tlb, backlog: Backlog, space: AddressSpace, pte: i64, page: i64
    ) -> None:
        tlb.fill(pte, page, backlog.progress.miss_seq)
        if tlb.prefetcher is not None:
            self._prefetch(tlb, tlb.prefetcher, backlog, space, page)

    def _prefetch(
        self, tlb: Tlb, prefetcher: Prefetcher, backlog: Backlog, space: AddressSpace, page: i64
    ) -> None:
        """A TLB's prefetcher sees its misses. It gets, for nothing, entries that are valid."""
        for i in range(
            prefetcher.ask(
                u64(page) << u64(self.page_shift), backlog.batch.pc(backlog.batch.position), False
            )
        ):
            wanted = i64(prefetcher.wanted[i] >> u64(self.page_shift))
            pte = space.table.ptes.get(wanted)
            if pte != ABSENT and self.ptes.words[pte] & VALID and not tlb.holds(pte):
                self.clock.counters[tlb.prefetches] += 1
                tlb.fill(pte, wanted, backlog.progress.miss_seq)

    def _reach(self, backlog: Backlog, space: AddressSpace, page: i64, word: i64) -> None:
        """Hand the port the part of the access that lies in this page."""
        port, progress = self.port, backlog.progress
        port.reach(backlog.batch, space, page, word)
        if self.accessed.wanted:
            if progress.physical < 0:
                batch = backlog.batch
                progress.physical = port.caches.packet.physical(
                    batch.addresses[batch.position], word
                )
                progress.order = word >> ORDER_SHIFT & 63
            if not port.is_flat:
                progress.served_by = port.caches.packet.served_by
                progress.latency += port.latency

    def _has_gone(self, space: AddressSpace, first: i64, last: i64, kind: i64) -> bool:
        pte = space.table.ptes.get(first)
        if first == last and pte != ABSENT:
            return self.ptes.protection(pte) & kind == 0
        return not space.allows_pages(first, last, kind)

    def _violation(self, backlog: Backlog, space: AddressSpace) -> Panic:
        batch = backlog.batch
        attributes = batch.attributes[batch.position]
        self.port.reach_nothing()
        return space.violation(
            batch.addresses[batch.position], attributes >> SIZE_SHIFT, attributes
        )
