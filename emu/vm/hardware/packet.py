# compiled
"""A request on its way through the caches, and the links that it may have to queue for."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.vm.tables.ptes import FRAME_SHIFT, ORDER_SHIFT, VALID, Ptes

MAIN_MEMORY: Final = "memory"
ADDRESS_MASK: Final = (1 << 61) - 1  # what caches keep of an address
SPACE_SHIFT: Final = 48  # where a virtual cache's tag has the address space
IN_FLIGHT: Final = 1024


@final
class Packet:
    """The machine has one, which each request fills in afresh."""

    def __init__(self, line_shift: i64, page_shift: i64, ptes: Ptes) -> None:
        self.page_shift = page_shift
        self.ptes: Final = ptes
        self.entries: IntMap | None = None  # by page, if prefetches may go into other pages
        self.address: u64 = 0  # virtual
        self.pc: u64 = 0
        self.page_mask: u64 = 0  # the bits of an address that lie within its page
        self.trains = False  # prefetchers see it
        self.sent_at: i64 = 0
        self.queued: i64 = 0  # the longest that it waited for a link
        self.served_by = MAIN_MEMORY
        self.missed = False  # in the first cache that it came to
        self.was_prefetched = False  # its line, which no access had used
        self.miss_seq: i64 = 0  # the event of its latest miss
        self.line_shift = line_shift
        # Lines lately asked for, by their low bits, and when each arrives.
        self.lines: Final = vec[i64]([-1] * IN_FLIGHT)
        self.arrivals: Final = vec[i64]([0] * IN_FLIGHT)
        self.last_arrival: i64 = 0

    def physical(self, address: u64, word: i64) -> i64:  # inline
        """Where a valid entry puts an address."""
        size: i64 = 1 << self.page_shift + (word >> ORDER_SHIFT & 63)
        first = self.ptes.frames.numbers[word >> FRAME_SHIFT] << self.page_shift
        return first + i64(address & u64(size - 1)) & ADDRESS_MASK

    def locate(self, address: u64, own: i64) -> i64:
        """Where a prefetch would go, given where the request itself goes; or -1 if it cannot."""
        if (address ^ self.address) | self.page_mask == self.page_mask:
            return own + i64(address & self.page_mask) - i64(self.address & self.page_mask)
        if self.entries is None:
            return -1
        pte = self.entries.get(i64(address >> u64(self.page_shift & 63)))
        if pte == ABSENT or self.ptes.words[pte] & VALID == 0:
            return -1
        return self.physical(address, self.ptes.words[pte])

    def expect(self, physical: i64, time: i64) -> None:  # inline, unchecked
        """Note that a line, which its cache already counts as held, arrives only then."""
        line = physical >> self.line_shift
        self.lines[line & IN_FLIGHT - 1] = line
        self.arrivals[line & IN_FLIGHT - 1] = time
        self.last_arrival = max(self.last_arrival, time)

    def after_arrival(self, physical: i64, time: i64) -> i64:  # inline, unchecked
        """That time, or when the line arrives if that is later."""
        if time >= self.last_arrival:
            return time
        line = physical >> (self.line_shift & 63)
        if self.arrivals[line & IN_FLIGHT - 1] > time and self.lines[line & IN_FLIGHT - 1] == line:
            return self.arrivals[line & IN_FLIGHT - 1]
        return time


@final
class Link:
    """The way into a cache or main memory, which carries one line at a time."""

    def __init__(self, line_cycles: i64) -> None:
        self.line_cycles = line_cycles
        self.free_at: i64 = 0

    def carry(self, now: i64) -> i64:  # inline
        """Take a line, and return how long it waited for its turn."""
        wait = self.free_at - now
        if wait < 0:
            wait = 0
        self.free_at = now + wait + self.line_cycles
        return wait
