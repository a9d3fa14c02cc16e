"""The metrics to show when only a few fit."""

CYCLES = "cycles.total"
MEMORY = "memory.peak_bytes"

# Those that tell runs apart best, in that order.
TELLING = (
    "tlb.misses",
    "paging.faults",
    "gc.pause_max",
    "heap.utilisation",
    "heap.search_steps",
    "heap.peak_size",
    "itlb.misses",
    "l2_tlb.misses",
    "gc.collections",
    "sched.switches",
)
