# compiled
"""Simulated time. Each cycle is charged to one part, in the running thread's counters."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base import catalog

# A thread's counters are one vector: the parts of the cycle count, then what catalogs declare.
COMPUTE: Final = 0
MEMORY: Final = 1
TLB: Final = 2
WALK: Final = 3
FAULT: Final = 4
SWITCH: Final = 5
KERNEL: Final = 6
HEAP: Final = 7
GC: Final = 8
IO_WAIT: Final = 9
IDLE: Final = 10
N_PARTS: Final = 11

PARTS: Final = (
    "compute",
    "memory",
    "tlb",
    "walk",
    "fault",
    "switch",
    "kernel",
    "heap",
    "gc",
    "io_wait",
    "idle",
)
COUNTERS: Final = [
    *["cycles." + part for part in PARTS],
    *catalog.tallies(),
]
_INDEXES: Final = {name: i for i, name in enumerate(COUNTERS)}

END_OF_TIME: Final = 1 << 61


def counter(name: str) -> i64:
    """The index, in a thread's counters, of a metric that a catalog declares a `tally`."""
    return _INDEXES[name]


def new_counters() -> vec[i64]:
    return vec[i64]([0] * len(COUNTERS))


@final
class Clock:
    """One core's time. Its thread may run ahead while `now` is before `horizon`."""

    def __init__(self, core: i64) -> None:
        self.core = core
        self.now: i64 = 0
        self.horizon: i64 = 0
        self.counters = new_counters()

    def spend(self, part: i64, cycles: i64) -> None:  # inline
        """Spend cycles that nothing can interrupt."""
        self.counters[part] += cycles
        self.now += cycles

    def spend_some(self, part: i64, cycles: i64) -> i64:
        """Spend as many as fit before the horizon, and return how many that was."""
        room = self.horizon - self.now
        if room < cycles:
            cycles = max(room, 0)
        self.spend(part, cycles)
        return cycles

    def stop_by(self, time: i64) -> None:
        if time < self.horizon:
            self.horizon = time
