# compiled
"""Simulated time. Each cycle is charged to one part, in the account of the running thread."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

# An account is a vector of counters: the parts of the cycle count, then the MMU's counts.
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
ACCESSES: Final = 11
WALK_READS: Final = 12
FAULTS: Final = 13
TLB_LOOKUPS: Final = 14  # each TLB has its hits and then its misses after its lookups
ITLB_LOOKUPS: Final = 17
L2_LOOKUPS: Final = 20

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
    "accesses",
    "walk.reads",
    "paging.faults",
    *[f"{tlb}.{n}" for tlb in ("tlb", "itlb", "l2_tlb") for n in ("lookups", "hits", "misses")],
]

END_OF_TIME: Final = 1 << 61


def new_account() -> vec[i64]:
    return vec[i64]([0] * len(COUNTERS))


@final
class Clock:
    """One core's time. Its thread may run ahead while `now` is before `horizon`."""

    def __init__(self, core: i64) -> None:
        self.core = core
        self.now: i64 = 0
        self.horizon: i64 = 0
        self.account = new_account()

    def spend(self, part: i64, cycles: i64) -> None:
        """Spend cycles that nothing can interrupt."""
        self.account[part] += cycles
        self.now += cycles

    def take_fault(self, cycles: i64) -> None:
        account = self.account
        account[FAULTS] += 1
        account[FAULT] += cycles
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
