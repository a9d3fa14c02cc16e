# compiled
"""When each register's value is ready, and each value that was lately written to memory."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from emu.config.hardware import Cpu
from emu.vm.access import DATAFLOW_MASK, DATAFLOW_SHIFT
from emu.vm.dataflow import (
    ATOMIC,
    CONDITION,
    DIVIDE,
    FIRST_SHIFT,
    KIND_MASK,
    KIND_SHIFT,
    MORE,
    MULTIPLY,
    REGISTER_MASK,
    SECOND_SHIFT,
    SIMPLE,
    STORE,
    VECTOR,
    VECTOR_STORE,
    new_table,
)

_LATENCIES: Final = {SIMPLE: 1, MULTIPLY: 3, DIVIDE: 14}  # chosen, as typical of large cores
_IDEAL: Final = 256  # how far after a time its ideal one is kept
_N_STORES: Final = _IDEAL


@final
class Scoreboard:
    """Registers are renamed, so an operation waits for its operands and for nothing else.

    Beside each time is an *ideal* one: what it would be if accesses took no time. That tells a wait
    for arithmetic from a wait for memory. Each access calls `begin`, and then `compute`. Between
    those it may call `read` or `write`.
    """

    def __init__(self, cpu: Cpu) -> None:
        latencies = _LATENCIES | {VECTOR: cpu.float_cycles, ATOMIC: cpu.atomic_cycles}
        latencies |= {STORE: cpu.forward_cycles, VECTOR_STORE: cpu.float_forward_cycles}
        self.latencies: Final = vec[i64]([latencies.get(kind, 0) for kind in range(KIND_MASK + 1)])
        self.operations = new_table()  # of the current batch
        self.own: i32 = 0  # the current access's operation
        self.ready: Final = vec[i64]([0] * (2 * _IDEAL))  # by register
        self.stored_to: Final = vec[i64]([-1] * _N_STORES)  # physical addresses, by their hashes
        self.stored_at: Final = vec[i64]([0] * (2 * _IDEAL))
        self.store_start: i64 = 0  # these three are of the latest
        self.store_end: i64 = 0
        self.store_ready_at: i64 = 0
        self.partial_forward_cycles: i64 = cpu.partial_forward_cycles
        self.ideal_end: i64 = 0  # of the latest access with its instructions

    def begin(self, attributes: i64) -> None:  # inline
        self.own = self.operations[attributes >> DATAFLOW_SHIFT & DATAFLOW_MASK]

    def address_ready_at(self) -> i64:  # inline
        return self._operands_ready_at(i64(self.own), 0)

    def condition_ready_at(self) -> i64:
        return self.ready[CONDITION]

    def read(  # inline, unchecked
        self, start: i64, end: i64, ends_at: i64, ideal_issue: i64
    ) -> i64:
        """Fill a read's register. Returns when: no sooner than the value written there is ready."""
        word, slot = i64(self.own), _slot(start)
        ideal = max(ideal_issue, self._operands_ready_at(word, _IDEAL))
        if self.stored_to[slot] == start:
            ends_at = max(ends_at, self.stored_at[slot])
            ideal = max(ideal, self.stored_at[slot + _IDEAL])
        overlaps = (start - self.store_end) & (self.store_start - end) < 0
        if overlaps and (start < self.store_start or end > self.store_end):
            ends_at = max(ends_at, self.store_ready_at + self.partial_forward_cycles)
        self.ready[(word & REGISTER_MASK) + _IDEAL] = self.ideal_end = ideal
        self.ready[word & REGISTER_MASK] = ends_at
        return ends_at

    def write(self, start: i64, end: i64) -> None:  # inline, unchecked
        word, slot = i64(self.own), _slot(start)
        kind, register = word >> KIND_SHIFT & KIND_MASK, word & REGISTER_MASK
        if kind >= STORE:
            self.stored_to[slot] = self.store_start = start
            self.store_end, self.store_ready_at = end, self.ready[register]
            self.stored_at[slot] = self.ready[register] + self.latencies[kind]
            self.stored_at[slot + _IDEAL] = self.ready[register + _IDEAL]

    def compute(  # inline, unchecked
        self, attributes: i64, ends_at: i64, issue: i64, ideal_issue: i64
    ) -> i64:
        """Do the instructions after an access that ends then. Returns when all have ended."""
        at, word = attributes >> DATAFLOW_SHIFT & DATAFLOW_MASK, i64(self.own)
        ideal_end = self.ideal_end
        while word & MORE:
            at += 1
            word = i64(self.operations[at])
            latency = self.latencies[word >> KIND_SHIFT & KIND_MASK]
            time = max(issue, self._operands_ready_at(word, 0)) + latency
            ideal = max(ideal_issue, self._operands_ready_at(word, _IDEAL)) + latency
            self.ready[word & REGISTER_MASK] = time
            self.ready[(word & REGISTER_MASK) + _IDEAL] = ideal
            ends_at, ideal_end = max(ends_at, time), max(ideal_end, ideal)
        self.ideal_end = ideal_end
        return ends_at

    def _operands_ready_at(self, word: i64, which: i64) -> i64:  # inline, unchecked
        first = self.ready[(word >> FIRST_SHIFT & REGISTER_MASK) + which]
        return max(first, self.ready[(word >> SECOND_SHIFT & REGISTER_MASK) + which])


def _slot(address: i64) -> i64:  # inline
    return (address ^ address >> 8) & _N_STORES - 1
