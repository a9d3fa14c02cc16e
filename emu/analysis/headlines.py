"""The metrics to show when only a few fit, and how their values are written."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from emu.base import catalog
from emu.base.units import format_size, format_time
from emu.vm.catalog import CACHES

CYCLES = "cycles.total"
MEMORY = "memory.peak_bytes"
HEAP = "heap.peak_size"
_BY_THE_CLOCK = ("time.nanoseconds", "energy.microjoules")

# Those that tell runs apart best, in that order.
_TELLING = (
    "l1d.misses",
    "tlb.misses",
    "paging.faults",
    "gc.pause_max",
    "heap.utilisation",
    "heap.search_steps",
    HEAP,
    "l2.misses",
    "l3.misses",
    "l1i.misses",
    "itlb.misses",
    "l2_tlb.misses",
    "gc.collections",
    "sched.switches",
    "paging.cow_faults",
)
# What a setting acts on, by the start of its key. The first that fits counts.
_ACTS_ON = {
    "kernel.scheduler": ("sched.turnaround", "sched.response", "sched.waiting"),
    "kernel.timeslice": ("sched.switches", "sched.response", "sched.turnaround"),
    "heap.collector": ("gc.pause_max", "gc.collections"),
    "heap.": ("heap.utilisation", "heap.search_steps"),
    **{f"caches.{name}.prefetch": (f"{name}.misses", f"{name}.prefetches") for name in CACHES},
    **{f"caches.{name}": (f"{name}.misses", "cycles.memory") for name in CACHES},
    "cpu.width": ("cycles.compute", "cycles.memory"),
    "cpu.window": ("cycles.memory", "cycles.walk"),
    "cpu.outstanding_misses": ("cycles.memory", "cycles.walk"),
    "memory.line_cycles": ("cycles.memory",),
    "mmu.walk_through": ("cycles.walk",),
    "mmu.itlb": ("itlb.misses",),
    "mmu.l2_tlb": ("l2_tlb.misses", "walk.reads"),
    "mmu.tlb": ("tlb.misses",),
    "mmu.page_size": ("tlb.misses", "paging.faults"),
    "mmu.levels": ("walk.reads", "memory.page_table_bytes"),
    "mmu.walk_cache": ("walk.reads",),
    "memory.ram": ("paging.faults", "paging.writebacks"),
    "paging.huge": ("tlb.misses", "paging.faults", "paging.huge_faults"),
    "paging.": ("paging.faults", "paging.writebacks"),
}


def telling(keys: Iterable[str] = ()) -> list[str]:
    """The metrics that tell most about runs in which these settings differ, the best first."""
    own = [
        next((names for start, names in _ACTS_ON.items() if key.startswith(start)), ())
        for key in keys
    ]
    in_turn = [name for rank in zip_longest(*own) for name in rank if name]
    return list(dict.fromkeys([*in_turn, *_TELLING]))


def memory_metric(runs: Sequence[Mapping[str, float]]) -> str:
    """What to weigh against cycles, given each run's metrics.

    Where the one step is a stream of heap requests, nothing need use the blocks. Their pages then
    get no frames, and the least RAM would go to the allocator that writes the fewest headers.
    """
    only_requests = all(metrics["steps"] == 1 for metrics in runs)
    return HEAP if only_requests and len({metrics[HEAP] for metrics in runs}) > 1 else MEMORY


def on_allocators_own(runs: Iterable[Mapping[str, float]]) -> list[str]:
    """A remark, if any of these runs did nothing but replay an allocation trace."""
    if not any(metrics.get("trace.heap_operations") and metrics["steps"] <= 1 for metrics in runs):
        return []
    return ["TLB and fault figures are the allocator's own: the trace has no other accesses"]


def shown(metrics: Iterable[str], nominal: bool) -> list[str]:
    """Seconds and energy mean nothing where cycles are nominal."""
    return [name for name in metrics if not (nominal and name in _BY_THE_CLOCK)]


def per_thousand_instructions(metrics: Mapping[str, float], name: str) -> list[str]:
    """A count in those words, if the run counted instructions."""
    if not metrics.get("instructions"):
        return []
    rate = 1000 * metrics[name] / metrics["instructions"]
    return [f"{metric_text(name, rate) if rate >= 0.01 else f'{rate:.4f}'} per 1,000 instructions"]


def about(metric: str) -> catalog.Metric:
    """A stored run may have a metric that this release does not."""
    return catalog.metrics().get(metric, catalog.Metric("count", ""))


def metric_text(metric: str, value: float) -> str:
    """A value, mean or change: a size, time, percentage, whole number or three digits."""
    unit = about(metric).unit
    if unit == "bytes":
        return format_size(round(value))
    if unit == "nanoseconds":
        return "-" * (value < 0) + format_time(round(abs(value)), 10**9)
    if unit == "ratio":
        return f"{value:.1%}"
    return f"{round(value):,}" if abs(value) >= 100 else f"{value:.3g}"
