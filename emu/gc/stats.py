# compiled
"""The accounts of all the collectors in a run, and the figures drawn from their pauses."""

from bisect import bisect_right
from itertools import accumulate
from typing import final

from mypy_extensions import i64

from emu.kernel.kernel import Kernel


@final
class GcStats:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.pauses: list[tuple[int, int]] = []  # start and end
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

    def pause_ended(self, heap: str, kind: str, start: int) -> None:
        end = max(start, self.kernel.scheduler.now())
        self.pauses.append((start, end))
        fields = {"heap": heap, "kind": kind, "start": start, "cycles": end - start}
        self.kernel.log.emit("gc.pause", fields)

    def metrics(self) -> dict[str, object]:
        lengths = sorted([end - start for start, end in self.pauses])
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
            "gc.pauses": len(lengths),
            "gc.pause_total": sum(lengths),
            "gc.pause_max": percentile(lengths, 100),
        }
        for rank in (50, 95, 99):
            found[f"gc.pause_p{rank}"] = percentile(lengths, rank)
        for ms in (1, 10, 100):
            window = max(1, ms * self.kernel.config.cpu.clock // 1000)
            share = minimum_utilisation(self.pauses, self.kernel.total_cycles, window)
            found[f"gc.mmu_{ms}ms"] = share
        return found


def percentile(ascending: list[int], rank: int) -> int:
    """By nearest rank."""
    return ascending[-(-len(ascending) * rank // 100) - 1] if ascending else 0


def minimum_utilisation(pauses: list[tuple[int, int]], total: int, window: int) -> float:
    """The least share of any window that is outside pauses. A window is at most the whole run."""
    window = min(window, total)
    if not pauses or window == 0:
        return 1.0
    starts: list[int] = []
    ends: list[int] = []
    for start, end in sorted(pauses):
        if ends and start <= ends[-1]:
            ends[-1] = max(ends[-1], end)
        else:
            starts.append(start)
            ends.append(end)
    before = list(accumulate([ends[i] - starts[i] for i in range(len(ends))], initial=0))

    def paused_until(time: int) -> int:
        n = bisect_right(starts, time)
        return before[n] - max(0, ends[n - 1] - time) if n else 0

    # The worst window can be slid until it starts with a pause, or ends with the run.
    firsts = [min(start, total - window) for start in starts]
    worst = max([paused_until(first + window) - paused_until(first) for first in firsts])
    return (window - worst) / window
