# compiled
"""When a core's instructions and accesses end, given that it can overlap them."""

from math import ceil
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import COMPUTE, MEMORY, TLB, WALK, Clock
from emu.config.hardware import Cpu
from emu.vm.access import DEPENDENCE_SHIFT, FETCH, FIELD_MASK, INSTRUCTIONS_SHIFT, READ

_FRACTION_BITS: Final = 24


@final
class Pipeline:
    """Instructions are issued `width` a cycle, and retire in order. The clock is at retirement.

    Issue runs up to `window` instructions ahead of that. An access starts when it has been
    issued, the read that its address came from has ended, and a miss has one of the places for
    outstanding misses. It stalls the core for as long as it ends after its turn to retire.
    Whatever else takes time on the core, such as a fault, leaves nothing in flight.
    """

    def __init__(self, config: Cpu, clock: Clock, miss_cycles: i64) -> None:
        self.clock: Final = clock
        self.miss_cycles = miss_cycles  # the latency of a line from main memory, with no queue
        self.window: i64 = config.window
        self.overlaps = config.window > 1
        self.per_instruction: i64 = ceil((1 << _FRACTION_BITS) / config.width)
        self.fraction: i64 = 0  # of a cycle, owed for instructions
        self.counts_instructions = False  # if not, each overlapped access is one
        self.position: i64 = 0  # how many instructions have been issued
        self.issued_at: i64 = 0
        self.retired_at: i64 = 0
        self.starts_at: i64 = 0  # for the current access
        # A queue of the accesses in the window that stalled: each one's position, and its end.
        self.mask: i64 = (1 << config.window.bit_length()) - 1
        self.positions: Final = vec[i64]([0] * (self.mask + 1))
        self.ends: Final = vec[i64]([0] * (self.mask + 1))
        self.head: i64 = 0
        self.tail: i64 = 0
        self.read_ends: Final = vec[i64]([0] * (FIELD_MASK + 1))  # of the latest reads
        self.n_reads: i64 = 0
        self.miss_ends: Final = vec[i64]([0] * config.outstanding_misses)
        self.oldest_miss: i64 = 0

    def issue(self, attributes: i64, continues: bool) -> None:
        """Begin an access, or one more page of it."""
        clock = self.clock
        if clock.now != self.retired_at:
            self.issued_at, self.head, self.counts_instructions = clock.now, self.tail, False
        n = attributes >> INSTRUCTIONS_SHIFT & FIELD_MASK
        if n > 0:
            self.counts_instructions = True
        elif self.overlaps and not self.counts_instructions:
            n = 1
        if n > 0 and not continues:
            self._issue_instructions(n)
        if not self.overlaps:
            self.issued_at = clock.now
        self.starts_at, self.retired_at = self.issued_at, clock.now
        self.n_reads += attributes & READ & i64(not continues)
        back = attributes >> DEPENDENCE_SHIFT & FIELD_MASK
        if back > 0:
            source = self.n_reads - back + 1 - (attributes & READ)
            self.starts_at = max(self.starts_at, self.read_ends[source & FIELD_MASK])

    def take_miss_place(self, latency: i64) -> None:
        """The current access is a miss, and holds a place for so long."""
        self.starts_at = max(self.starts_at, self.miss_ends[self.oldest_miss])
        self.miss_ends[self.oldest_miss] = self.starts_at + latency
        self.oldest_miss += 1
        if self.oldest_miss == len(self.miss_ends):
            self.oldest_miss = 0

    def retire(self, kind: i64, ends_at: i64, tlb: i64, walk: i64, memory: i64) -> None:
        """End the current access. The last three are its latency, by which a stall is shared."""
        clock = self.clock
        if kind & READ:
            self.read_ends[self.n_reads & FIELD_MASK] = ends_at
        elif kind & FETCH:
            self.issued_at = max(self.issued_at, ends_at)  # nothing is issued until it is fetched
        elif self.overlaps:
            # The store buffer hides a write's latency, but not a queue for bandwidth.
            ends_at = max(self.starts_at, ends_at - tlb - walk - max(memory, self.miss_cycles))
        stall = ends_at - clock.now
        if stall > 0:
            if tlb + walk > 0:
                stall -= self._charge_translation(stall, tlb, walk, memory)
            clock.spend(MEMORY, stall)
            if self.head == self.tail or self.positions[self.tail - 1 & self.mask] < self.position:
                self.positions[self.tail & self.mask] = self.position
                self.tail += 1
            self.ends[self.tail - 1 & self.mask] = ends_at
        self.retired_at = clock.now

    def _issue_instructions(self, n: i64) -> None:
        self.fraction += n * self.per_instruction
        cycles = self.fraction >> _FRACTION_BITS
        self.fraction &= (1 << _FRACTION_BITS) - 1
        self.clock.spend(COMPUTE, cycles)
        self.position += n
        self.issued_at += cycles
        left = self.position - self.window
        while self.head < self.tail and self.positions[self.head & self.mask] <= left:
            self.issued_at = max(self.issued_at, self.ends[self.head & self.mask])
            self.head += 1

    def _charge_translation(self, stall: i64, tlb: i64, walk: i64, memory: i64) -> i64:
        latency = tlb + walk + memory
        if stall < latency:
            tlb, walk = (
                int(tlb) * int(stall) // int(latency),
                int(walk) * int(stall) // int(latency),
            )
        self.clock.spend(TLB, tlb)
        self.clock.spend(WALK, walk)
        return tlb + walk
