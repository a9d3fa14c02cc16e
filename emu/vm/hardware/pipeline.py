# compiled
"""When a core's instructions and accesses end, given that it can overlap them."""

from math import ceil
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import COMPUTE, END_OF_TIME, MEMORY, TLB, WALK, Clock, counter
from emu.config.schema import Config
from emu.vm.access import (
    CHAIN_MASK,
    DEPENDENCE_SHIFT,
    ENDS_IN_RETURN,
    FETCH,
    FIELD_MASK,
    FLOATS_MASK,
    FLOATS_SHIFT,
    INSTRUCTIONS_SHIFT,
    READ,
    SIZE_SHIFT,
)
from emu.vm.hardware.branch_predictor import BranchPredictor
from emu.vm.hardware.packet import ADDRESS_MASK

_FRACTION_BITS: Final = 24
_FRACTION_MASK: Final = (1 << _FRACTION_BITS) - 1
_N_CHAINS: Final = 4096
_LONGEST_REPEATED: Final = 3  # bytes in an instruction such as `rep stosq`


@final
class Pipeline:
    """Instructions are issued `width` a cycle, and retire in order. The clock is at retirement.

    Issue runs up to `window` instructions ahead of that. An access starts when it has been
    issued, and the read that its address came from has ended. It stalls the core for as long as it
    ends after its turn to retire. Code also waits for its own chain of arithmetic, and after a
    mispredicted branch. Whatever else takes time, such as a fault, leaves nothing in flight.

    Between `begin` and `end`, each access calls `issue`, `starts_at` and `complete`.
    Speed: a caller that passes `overlaps` as a constant gets code for that kind of core alone.
    """

    def __init__(self, config: Config, clock: Clock) -> None:
        cpu = config.cpu
        self.clock: Final = clock
        below = [each.cycles for name, each in config.caches.levels().items() if name != "l1i"]
        self.miss_cycles: i64 = sum(below) + config.memory.access_cycles  # with no queue
        self.window: i64 = cpu.window
        self.overlaps = cpu.window > 1
        self.per_instruction: i64 = ceil((1 << _FRACTION_BITS) / cpu.width)
        self.computed: i64 = 0  # these three are cycles since `begin`; the rest were in memory
        self.in_tlbs: i64 = 0
        self.in_walks: i64 = 0
        self.fraction: i64 = 0  # of a cycle, owed for instructions
        self.counts_instructions = False  # if not, each overlapped access is one
        self.position: i64 = 0  # how many instructions have been issued
        self.issued_at: i64 = 0
        self.retired_at: i64 = 0  # as of the latest `begin` or `end`
        # A queue of the instructions in the window that stalled: each one's position, and its end.
        self.mask: i64 = (1 << cpu.window.bit_length()) - 1
        self.positions: Final = vec[i64]([0] * (self.mask + 1))
        self.ends: Final = vec[i64]([0] * (self.mask + 1))
        self.head: i64 = 0
        self.tail: i64 = 0
        self.full_at: i64 = END_OF_TIME  # the position that must wait for the head
        self.read_ends: Final = vec[i64]([0] * (FIELD_MASK + 1))  # of the latest reads
        self.n_reads: i64 = 0  # it wraps round, as an index into those
        self.mispredict_cycles: i64 = cpu.mispredict_cycles
        self.predictor: Final = BranchPredictor() if cpu.mispredict_cycles else None
        self.mispredictions: i64 = counter("branch.mispredictions")
        self.float_cycles: i64 = cpu.float_cycles
        self.chain_ends: Final = vec[i64]([0] * _N_CHAINS)  # by the low bits of their code
        self.chain_end: i64 = 0  # of the latest
        self.code_start: i64 = 0  # these two are of the latest fetch
        self.code_attributes: i64 = ENDS_IN_RETURN
        self.repeats = False  # a string instruction is going round, and is not issued again

    def begin(self) -> None:  # inline
        if self.clock.now != self.retired_at:
            self.issued_at = self.retired_at = self.clock.now
            self.head, self.full_at = self.tail, END_OF_TIME
            self.counts_instructions = self.repeats = False

    def end(self) -> None:
        """Charge each cycle to its part."""
        clock, others = self.clock, self.computed + self.in_tlbs + self.in_walks
        clock.counters[COMPUTE] += self.computed
        clock.counters[TLB] += self.in_tlbs
        clock.counters[WALK] += self.in_walks
        clock.counters[MEMORY] += clock.now - self.retired_at - others
        self.retired_at, self.computed, self.in_tlbs, self.in_walks = clock.now, 0, 0, 0

    def issue(self, address: u64, attributes: i64, overlaps: bool) -> None:  # inline
        """Issue the instructions that start with an access."""
        n = attributes >> INSTRUCTIONS_SHIFT & FIELD_MASK
        if overlaps:
            if not self.counts_instructions:
                self.counts_instructions, n = n > 0, max(n, 1)
            elif attributes & FETCH:
                self._enter_code(address, attributes)
        if n > 0 and not self.repeats:
            fraction = self.fraction + n * self.per_instruction
            self.fraction, cycles = fraction & _FRACTION_MASK, fraction >> _FRACTION_BITS
            self.computed += cycles
            self.issued_at += cycles
            self.clock.now += cycles
            self.position += n
            while self.position >= self.full_at:
                self._retire_oldest()

    def resume(self, attributes: i64) -> None:
        """In place of `issue`, for an access that goes on into another page."""
        self.n_reads = self.n_reads - (attributes & READ) & FIELD_MASK

    def starts_at(self, attributes: i64, overlaps: bool) -> i64:  # inline, unchecked
        if not overlaps:
            return self.clock.now
        if attributes & FETCH:
            return self.issued_at
        back = attributes >> DEPENDENCE_SHIFT & FIELD_MASK
        source = self.read_ends[self.n_reads - back & FIELD_MASK]
        return max(self.issued_at, source)

    def complete(  # inline, unchecked
        self,
        attributes: i64,
        starts_at: i64,
        ends_at: i64,
        tlb: i64,
        walk: i64,
        latency: i64,
        overlaps: bool,
    ) -> None:
        """Stall for as long as an access ends after its turn to retire."""
        if not overlaps:
            self.in_tlbs += tlb
            self.in_walks += walk
            self.clock.now = ends_at
            return
        if attributes & READ:
            self.read_ends[self.n_reads] = ends_at
            self.n_reads = self.n_reads + 1 & FIELD_MASK
            self.read_ends[self.n_reads] = 0  # which is 0 reads back, for an access that needs none
        elif attributes & FETCH:
            self.issued_at = max(self.issued_at, ends_at)  # nothing is issued until it is fetched
        else:
            # The store buffer hides a write's latency, but not a queue for bandwidth.
            ends_at = max(starts_at, ends_at - tlb - walk - max(latency, self.miss_cycles))
        if ends_at > self.clock.now:
            if tlb + walk > 0:
                self._share_stall(ends_at - self.clock.now, tlb, walk, latency)
            self._hold_window(ends_at)

    def _enter_code(self, address: u64, attributes: i64) -> None:  # inline, unchecked
        """Begin the code of a fetch."""
        start, before = i64(address & ADDRESS_MASK), self.code_attributes
        self.repeats = start == self.code_start and attributes >> SIZE_SHIFT <= _LONGEST_REPEATED
        if self.repeats:
            return
        branch = self.code_start + (before >> SIZE_SHIFT)
        self.code_start, self.code_attributes = start, attributes
        if start != branch:  # a jump ends its cycle's issue
            self.fraction = self.fraction + _FRACTION_MASK & ~_FRACTION_MASK
        guesses = before & ENDS_IN_RETURN == 0
        if guesses and self.predictor is not None and not self.predictor.predicts(branch, start):
            self._recover()
        chain = attributes >> DEPENDENCE_SHIFT & CHAIN_MASK
        chain += (attributes >> FLOATS_SHIFT & FLOATS_MASK) * self.float_cycles
        if chain > 0:
            slot = start & _N_CHAINS - 1
            self.chain_end = max(self.issued_at, self.chain_ends[slot]) + chain
            self.chain_ends[slot] = self.chain_end
            self._compute_until(self.chain_end)

    def _compute_until(self, ends_at: i64) -> None:  # inline
        if ends_at > self.clock.now:
            self.computed += ends_at - self.clock.now
            self._hold_window(ends_at)

    def _recover(self) -> None:
        """A mispredicted branch is taken to have needed the latest read and the latest chain."""
        self.clock.counters[self.mispredictions] += 1
        known_at = max(self.chain_end, self.read_ends[self.n_reads - 1 & FIELD_MASK])
        self.issued_at = max(self.issued_at, known_at) + self.mispredict_cycles
        self._compute_until(self.issued_at)

    def _share_stall(self, stall: i64, tlb: i64, walk: i64, memory: i64) -> None:
        """Share out a stall as the access's latency is shared among the last three."""
        latency = tlb + walk + memory
        if stall < latency:
            tlb, walk = _share(tlb, stall, latency), _share(walk, stall, latency)
        self.in_tlbs += tlb
        self.in_walks += walk

    def _hold_window(self, ends_at: i64) -> None:  # inline, unchecked
        """The latest instruction retires only then, and stays in the window meanwhile."""
        if self.head == self.tail or self.positions[self.tail - 1 & self.mask] < self.position:
            self.positions[self.tail & self.mask] = self.position
            self.tail += 1
            self.full_at = min(self.full_at, self.position + self.window)
        self.ends[self.tail - 1 & self.mask] = self.clock.now = ends_at

    def _retire_oldest(self) -> None:  # inline, unchecked
        self.issued_at = max(self.issued_at, self.ends[self.head & self.mask])
        self.head += 1
        self.full_at = END_OF_TIME
        if self.head < self.tail:
            self.full_at = self.positions[self.head & self.mask] + self.window


def _share(part: i64, stall: i64, latency: i64) -> i64:
    if latency < 1 << 31:
        return part * stall // latency
    return int(part) * int(stall) // int(latency)
