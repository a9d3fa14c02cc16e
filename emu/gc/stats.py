# compiled
"""The accounts of all the collectors in a run, and the figures drawn from their pauses."""

from bisect import bisect_right
from itertools import accumulate
from operator import sub
from typing import final

from mypy_extensions import i64

from emu.kernel.bounds import PAUSES
from emu.kernel.kernel import Kernel


@final
class GcStats:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.pauses: list[tuple[int, int]] = []  # start and end
        kernel.bounds.watched[PAUSES] = self.pauses
        self.n_collections: i64 = 0
        self.n_minor: i64 = 0
        self.n_freed: i64 = 0
        self.n_lost: i64 = 0
        self.n_barrier_hits: i64 = 0
        self.n_steals: i64 = 0
        self.n_on_stack: i64 = 0
        self.floating_bytes: i64 = 0
        self.marked_bytes: i64 = 0
        self.copied_bytes: i64 = 0
        self.promoted_bytes: i64 = 0
        self.judged_bytes = 0  # in the nursery, at minor collections
        self.surviving_bytes = 0
        self.remembered_peak = 0
        self.allocated_bytes: i64 = 0

    def pause_ended(self, heap: str, kind: str, start: int) -> None:
        end = max(start, self.kernel.scheduler.now())
        self.pauses.append((start, end))
        fields = {"heap": heap, "kind": kind, "start": start, "cycles": end - start}
        self.kernel.log.emit("gc.pause", fields)

    def metrics(self) -> dict[str, object]:
        lengths = sorted([end - start for start, end in self.pauses])
        total = self.kernel.total_cycles
        allocated = int(self.allocated_bytes)
        found: dict[str, object] = {
            "gc.collections": self.n_collections,
            "gc.minor_collections": self.n_minor,
            "gc.freed_objects": self.n_freed,
            "gc.lost_objects": self.n_lost,
            "gc.barrier_hits": self.n_barrier_hits,
            "gc.steals": self.n_steals,
            "gc.stack_objects": self.n_on_stack,
            "gc.floating_bytes": self.floating_bytes,
            "gc.marked_bytes": self.marked_bytes,
            "gc.copied_bytes": self.copied_bytes,
            "gc.promoted_bytes": self.promoted_bytes,
            "gc.allocated_bytes": allocated,
            "gc.mark_cons": int(self.marked_bytes + self.copied_bytes) / max(allocated, 1),
            "gc.survival_rate": self.surviving_bytes / max(self.judged_bytes, 1),
            "gc.remembered_peak": self.remembered_peak,
            "gc.pauses": len(lengths),
            "gc.pause_total": sum(lengths),
            "gc.pause_max": percentile(lengths, 100),
        }
        for rank in (50, 95, 99):
            found[f"gc.pause_p{rank}"] = percentile(lengths, rank)
        for ms in (1, 10, 100):
            window = max(1, ms * self.kernel.config.cpu.clock // 1000)
            found[f"gc.mmu_{ms}ms"] = minimum_utilisation(self.pauses, total, window)
            found[f"gc.bmu_{ms}ms"] = bounded_utilisation(self.pauses, total, window)
        return found


def percentile(ascending: list[int], rank: int) -> int:
    """By nearest rank."""
    return ascending[-(-len(ascending) * rank // 100) - 1] if ascending else 0


def minimum_utilisation(pauses: list[tuple[int, int]], total: int, window: int) -> float:
    """The least share of any window that is outside pauses. A window is at most the whole run."""
    window = min(window, total)
    if not pauses or window == 0:
        return 1.0
    starts, ends, before = _merged(pauses)

    def paused_until(time: int) -> int:
        n = bisect_right(starts, time)
        return before[n] - max(0, ends[n - 1] - time) if n else 0

    # The worst window can be slid until it starts with a pause, or ends with the run.
    firsts = [min(start, total - window) for start in starts]
    worst = 0
    for first in firsts:
        worst = max(worst, paused_until(first + window) - paused_until(first))
    return (window - worst) / window


def bounded_utilisation(pauses: list[tuple[int, int]], total: int, window: int) -> float:
    """The least such share over all windows of this length or more.

    A longer window can be the worst only if it runs from the start of a pause to the end of one.
    Each round finds the one that falls furthest short of the share so far (Dinkelbach, 1967).
    """
    share = minimum_utilisation(pauses, total, window)
    starts, ends, before = _merged(pauses)
    while True:
        worst, shortfall = share, 0.0
        best, n_tried = 0, 0  # the best pause to start from, of those that are far enough back
        best_credit = 0.0
        for last, end in enumerate(ends):
            while n_tried <= last and end - starts[n_tried] >= window:
                credit = before[n_tried] - (1 - share) * starts[n_tried]
                if n_tried == 0 or credit < best_credit:
                    best, best_credit = n_tried, credit
                n_tried += 1
            length = end - starts[best]
            free = length - (before[last + 1] - before[best])
            if n_tried and share * length - free > shortfall:
                worst, shortfall = free / length, share * length - free
        if worst >= share:
            return share
        share = worst


def _merged(pauses: list[tuple[int, int]]) -> tuple[list[int], list[int], list[int]]:
    """The starts and ends of the pauses, with overlaps joined, and the time paused before each."""
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(pauses):
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
    return starts, ends, list(accumulate(map(sub, ends, starts), initial=0))
