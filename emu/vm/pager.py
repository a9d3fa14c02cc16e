# compiled
"""Serve page faults: find a frame, evicting a page if need be, and bring the page in."""

from typing import final

from mypy_extensions import i64

from emu.base.clock import FAULT, FAULTS
from emu.base.codes import NO_MEMORY
from emu.base.errors import InvariantError, Panic
from emu.base.events import EventLog, Record
from emu.base.rng import Rng
from emu.config.schema import Config
from emu.vm.backlog import kind_name
from emu.vm.frames import DIRTY, REFERENCED, Frames
from emu.vm.pages import NO_FRAME, Entry, Page
from emu.vm.policy import Policy, Residents
from emu.vm.swap import Swap
from emu.vm.tlb_system import TlbSystem


@final
class Pager:
    def __init__(
        self, config: Config, frames: Frames, tlbs: TlbSystem, log: EventLog, seed: int
    ) -> None:
        self.frames = frames
        self.tlbs = tlbs
        self.log = log
        self.swap = Swap(config)
        self.page_shift = config.mmu.page_shift
        self.capacity: i64 = config.paging.frames or config.n_frames
        self.policy: Policy | None = None
        if config.paging.policy.kind is not None:
            residents = Residents(frames, self.capacity, Rng(seed, "pager"))
            self.policy = config.paging.policy.create(residents)
        self.fault_cycles: i64 = config.paging.fault_cycles
        self.fill_cycles: i64 = -(-config.mmu.page_size // config.memory.copy_bytes_per_cycle)
        self.n_resident: i64 = 0
        self.n_evictions: i64 = 0
        self.n_writebacks: i64 = 0
        self.n_page_ins: i64 = 0
        self.faulted = log.channel("page.fault")
        self.evicted = log.channel("page.evict")
        self.written = log.channel("page.writeback")
        self.read = log.channel("page.in")

    def fault(self, entry: Entry, kind: i64) -> i64:
        """Give the entry's page a frame, and return the fault's event number.

        The page can be used from its `ready_at`. The access's bits are set now, since another
        fault may claim the frame for as soon as that read has ended.
        """
        clock = self.log.clock
        page = entry.page
        clock.account[FAULTS] += 1
        if self.faulted.note():
            self._describe_fault(entry, kind)
        seq = self.log.seq
        clock.spend(FAULT, self.fault_cycles)
        if page.frame == NO_FRAME:
            self._bring_in(entry, kind, seq)
        else:
            self.frames.bits[page.frame] |= REFERENCED | kind & DIRTY
        return seq

    def admit(self, page: Page, bits: i64) -> None:
        """Put a page in a frame that has been reserved for it."""
        self.frames.assign(page)
        self.frames.bits[page.frame] = bits
        self.n_resident += 1
        if self.policy is not None:
            self.policy.insert(page.frame)

    def release(self, page: Page) -> None:
        """Take a page out of its frame, which stays reserved."""
        if self.policy is not None:
            self.policy.remove(page.frame)
        self.frames.vacate(page)
        self.n_resident -= 1

    def has_room(self) -> bool:
        return self.n_resident < self.capacity and self.frames.n_free > 0

    def _bring_in(self, entry: Entry, kind: i64, fault_seq: i64) -> None:
        clock = self.log.clock
        page = entry.page
        if self.has_room():
            self.frames.reserve(1)
            page.ready_at = 0
        else:
            page.ready_at = self._evict(fault_seq)
        self.admit(page, REFERENCED | kind & DIRTY)
        if page.on_disk:
            self.n_page_ins += 1
            page.ready_at = self.swap.transfer(clock.now, self.swap.read_cycles)
            if self.read.note():
                self.read.write(self._about(entry) | {"done": page.ready_at}, fault_seq)
        else:
            clock.spend(FAULT, self.fill_cycles)

    def _evict(self, fault_seq: i64) -> i64:
        """Empty a frame, and return the time from which it can be reused."""
        policy = self.policy
        if policy is None or self.n_resident == 0:
            raise self._out_of_memory()
        frame = policy.victim()
        page = self.frames.pages[frame] if 0 <= frame < len(self.frames.pages) else None
        if page is None or not page.pageable:
            raise InvariantError(f"the policy chose frame {frame}, which holds no pageable page")
        dirty = self.frames.bits[frame] & DIRTY != 0
        self.n_evictions += 1
        if self.evicted.note():
            why: Record = {"dirty": dirty, "reason": policy.reason(frame)}
            self.evicted.write(self._about_page(page) | why, fault_seq)
        page.evicted_seq = self.log.seq
        entry = page.entry
        while entry is not None:
            entry.valid = False
            self.tlbs.drop(entry, page.evicted_seq)
            entry = entry.sibling
        self.tlbs.shoot_down(page.evicted_seq)
        free_at = self._write_back(page) if dirty else page.ready_at
        page.on_disk = True
        self.release(page)
        return free_at

    def _write_back(self, page: Page) -> i64:
        self.n_writebacks += 1
        done = self.swap.transfer(self.log.clock.now, self.swap.write_cycles)
        if self.written.note():
            self.written.write(self._about_page(page) | {"done": done}, page.evicted_seq)
        return done

    def _out_of_memory(self) -> Panic:
        cause = f"a page fault found all {self.frames.total:,} frames in use, and none to evict"
        self.log.finding("out_of_memory", cause)
        return Panic("OUT-OF-MEMORY", NO_MEMORY, cause)

    def _describe_fault(self, entry: Entry, kind: i64) -> None:
        page = entry.page
        fields = self._name(entry)
        fields["access"] = kind_name(kind)
        fields["source"] = "in_transit" if page.frame >= 0 else "disk" if page.on_disk else "fill"
        self.faulted.write(fields, page.evicted_seq)

    def _name(self, entry: Entry) -> Record:
        address = int(entry.number) << self.page_shift
        return {"process": entry.owner, "page": hex(entry.number), "address": hex(address)}

    def _about(self, entry: Entry) -> Record:
        return self._name(entry) | {"frame": self.frames.numbers[entry.page.frame]}

    def _about_page(self, page: Page) -> Record:
        """A page may be resident while no address space has an entry for it."""
        if page.entry is None:
            return {"frame": self.frames.numbers[page.frame]}
        return self._about(page.entry)
