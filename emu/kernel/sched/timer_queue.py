"""Keep cancelled timers from piling up in SimPy's queue, where each would stay until its time."""

from heapq import heapify
from typing import Any

from emu.kernel.sched.thread import Timer

_FEW = 4096


class TimerQueue:
    def __init__(self, env: Any) -> None:
        self.entries: list[Any] = env._queue  # SimPy has no public way to withdraw an event
        self.prune_at = _FEW

    def prune(self) -> None:
        """It acts only when the queue has doubled, so the cost for each timer is constant."""
        entries = self.entries
        if len(entries) > self.prune_at:
            entries[:] = [entry for entry in entries if not _is_cancelled(entry[-1].value)]
            heapify(entries)
            self.prune_at = 2 * len(entries) + _FEW


def _is_cancelled(value: object) -> bool:
    return isinstance(value, Timer) and not value.pending
