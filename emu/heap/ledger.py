"""The accounts of every user heap that a run has had."""

from collections import Counter

from emu.heap.heap import Heap


class Ledger:
    def __init__(self) -> None:
        self.live: dict[Heap, None] = {}
        self.totals: Counter[str] = Counter()

    def opened(self, heap: Heap) -> None:
        self.live[heap] = None

    def closed(self, heap: Heap) -> None:
        del self.live[heap]
        self.totals.update(heap.metrics())

    def metrics(self) -> dict[str, float]:
        totals = self.totals.copy()
        for heap in self.live:
            totals.update(heap.metrics())
        return dict(totals)
