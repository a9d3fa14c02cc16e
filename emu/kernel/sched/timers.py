# compiled
"""The kernel's timers, in the order that they fall due, and then in the order set."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from typing import Any, Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME

_FEW: Final = 4096


@final
class Timer:
    def __init__(self, action: Any, keeps_alive: bool) -> None:
        self.action = action
        self.keeps_alive = keeps_alive  # the run cannot end while it is pending
        self.pending = True


@final
class TimerQueue:
    """SimPy cannot withdraw a timeout, so timers wait here, and SimPy is asked for the earliest."""

    def __init__(self) -> None:
        self.heap: list[tuple[int, int, Timer]] = []
        self.next_at: i64 = END_OF_TIME  # no timer is due before this
        self.n_set = 0
        self.n_keeping_alive: i64 = 0
        self.prune_at = _FEW

    def add(self, time: i64, action: Callable[[], object], keeps_alive: bool) -> Timer:
        if len(self.heap) > self.prune_at:
            self._prune()
        timer = Timer(action, keeps_alive)
        self.n_set += 1
        self.n_keeping_alive += i64(keeps_alive)
        heappush(self.heap, (int(time), self.n_set, timer))
        self.next_at = min(self.next_at, time)
        return timer

    def cancel(self, timer: Timer) -> None:
        if timer.pending and timer.keeps_alive:
            self.n_keeping_alive -= 1
        timer.pending = False

    def take(self, now: i64) -> Timer | None:
        """Remove the first timer that is due, if one is."""
        heap = self.heap
        while heap:
            time, _, timer = heap[0]
            if timer.pending and time > now:
                self.next_at = time
                return None
            heappop(heap)
            if timer.pending:
                self.cancel(timer)
                return timer
        self.next_at = END_OF_TIME
        return None

    def _prune(self) -> None:
        """Drop the cancelled ones. The queue has doubled, so the cost for each is constant."""
        self.heap = [entry for entry in self.heap if entry[2].pending]
        heapify(self.heap)
        self.prune_at = 2 * len(self.heap) + _FEW
