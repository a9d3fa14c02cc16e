# compiled
"""When a core's instructions and accesses end, given that it can overlap them."""

from math import ceil
from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64, u64

from emu.base.clock import COMPUTE, END_OF_TIME, MEMORY, TLB, WALK, Clock, counter
from emu.config.schema import Config
from emu.vm.access import (
    ENDS_IN_RETURN,
    FETCH,
    INSTRUCTIONS_MASK,
    INSTRUCTIONS_SHIFT,
    READ,
    SIZE_SHIFT,
    Batch,
)
from emu.vm.hardware.branch_predictor import BranchPredictor
from emu.vm.hardware.packet import ADDRESS_MASK
from emu.vm.hardware.scoreboard import Scoreboard

_FRACTION_BITS: Final = 24
_FRACTION_MASK: Final = (1 << _FRACTION_BITS) - 1
_LONGEST_REPEATED: Final = 3  # bytes in an instruction such as `rep stosq`


@final
class Pipeline:
    """Instructions are issued `width` a cycle, and retire in order. The clock is at retirement.

    Issue runs up to `window` instructions ahead of that. An access or an instruction starts when it
    has been issued, and the scoreboard has its operands ready. It stalls the core for as long as it
    ends after its turn to retire. Issue also waits after a mispredicted branch. Whatever else takes
    time, such as a fault, leaves nothing in flight.

    A stall counts as computing for as long as there would be one if accesses took no time.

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
        self.waited: i64 = 0  # for accesses, in all. The clock, less this, is the ideal time
        self.waited_before: i64 = 0  # `begin`
        self.in_tlbs: i64 = 0  # these two are of the cycles waited since then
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
        self.scoreboard: Final = Scoreboard(cpu)
        self.mispredict_cycles: i64 = cpu.mispredict_cycles
        self.predictor: Final = BranchPredictor(cpu.mispredict_cycles > 0)
        self.mispredictions: i64 = counter("branch.mispredictions")
        self.recovered_at: i64 = 0  # from the latest. Fetching gets ahead of issue from then on
        self.jumped_at: i64 = -1
        self.code_start: i64 = 0  # these two are of the latest fetch
        self.code_attributes: i64 = ENDS_IN_RETURN
        self.repeats = False  # a string instruction is going round, and is not issued again

    def begin(self, batch: Batch) -> None:  # inline
        self.scoreboard.operations = batch.operations
        if self.clock.now != self.retired_at:
            self.issued_at = self.retired_at = self.recovered_at = self.clock.now
            self.head, self.full_at = self.tail, END_OF_TIME
            self.counts_instructions = self.repeats = False

    def end(self) -> None:
        """Charge each cycle to its part."""
        clock, waited = self.clock, self.waited - self.waited_before
        clock.counters[COMPUTE] += clock.now - self.retired_at - waited
        clock.counters[TLB] += self.in_tlbs
        clock.counters[WALK] += self.in_walks
        clock.counters[MEMORY] += waited - self.in_tlbs - self.in_walks
        self.retired_at, self.waited_before = clock.now, self.waited
        self.in_tlbs = self.in_walks = 0

    def issue(self, address: u64, attributes: i64, overlaps: bool) -> None:  # inline
        """Issue the instructions that start with an access."""
        n = attributes >> INSTRUCTIONS_SHIFT & INSTRUCTIONS_MASK
        if overlaps:
            self.scoreboard.begin(attributes)
            if not self.counts_instructions:
                self.counts_instructions, n = n > 0, max(n, 1)
            elif attributes & FETCH:
                self._enter_code(address, attributes)
        if n > 0 and not self.repeats:
            fraction = self.fraction + n * self.per_instruction
            self.fraction, cycles = fraction & _FRACTION_MASK, fraction >> _FRACTION_BITS
            self.issued_at += cycles
            self.clock.now += cycles
            self.position += n
            while self.position >= self.full_at:
                self._retire_oldest()

    def longest_issue(self) -> i64:
        """The most cycles that the instructions of one access can take to issue."""
        return (INSTRUCTIONS_MASK * self.per_instruction >> _FRACTION_BITS) + 1

    def resume(self) -> None:
        """In place of `issue`, for an access that goes on into another page."""
        self.scoreboard.begin(0)  # with no dataflow, which went with its first part

    def starts_at(self, attributes: i64, overlaps: bool) -> i64:  # inline, unchecked
        if not overlaps:
            return self.clock.now
        if attributes & FETCH:
            return self.issued_at
        return max(self.issued_at, self.scoreboard.address_ready_at())

    def complete(  # inline, unchecked
        self,
        physical: i64,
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
            self.waited += ends_at - self.clock.now
            self.clock.now = ends_at
            return
        end, ideal_issue = physical + (attributes >> SIZE_SHIFT), self.issued_at - self.waited
        if attributes & FETCH:
            if ends_at > self.issued_at:  # nothing is issued until it is fetched
                ends_at -= min(self.issued_at - self.recovered_at, self.mispredict_cycles)
                self.issued_at = max(self.issued_at, ends_at)
        elif attributes & READ:
            ends_at = self.scoreboard.read(physical, end, ends_at, ideal_issue)
        else:
            self.scoreboard.write(physical, end)
            # The store buffer hides a write's latency, but not a queue for bandwidth.
            ends_at = max(starts_at, ends_at - tlb - walk - max(latency, self.miss_cycles))
        if not self.repeats:
            ends_at = self.scoreboard.compute(attributes, ends_at, self.issued_at, ideal_issue)
        stall = ends_at - self.clock.now
        if stall > 0:
            waited = min(max(ends_at - self.scoreboard.ideal_end - self.waited, 0), stall)
            self.waited += waited
            if tlb + walk > 0:
                self._share_stall(waited, tlb, walk, latency)
            self._hold_window(ends_at)

    def _enter_code(self, address: u64, attributes: i64) -> None:  # inline, unchecked
        """Begin the code of a fetch."""
        start, before = i64(address & ADDRESS_MASK), self.code_attributes
        self.repeats = start == self.code_start and attributes >> SIZE_SHIFT <= _LONGEST_REPEATED
        if self.repeats:
            return
        branch = self.code_start + (before >> SIZE_SHIFT)
        self.code_start, self.code_attributes = start, attributes
        if start != branch:  # no two jumps are made in one cycle
            too_soon = i64(self.issued_at <= self.jumped_at)
            self.fraction = max(self.fraction, too_soon << _FRACTION_BITS)
            self.jumped_at = self.issued_at + too_soon
        guesses = before & ENDS_IN_RETURN == 0 and self.mispredict_cycles > 0
        if guesses and not self.predictor.predicts(branch, start):
            self._recover()

    def _recover(self) -> None:
        self.clock.counters[self.mispredictions] += 1
        known_at = max(self.issued_at, self.scoreboard.condition_ready_at())
        self.issued_at = self.recovered_at = known_at + self.mispredict_cycles
        if self.issued_at > self.clock.now:
            self._hold_window(self.issued_at)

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
