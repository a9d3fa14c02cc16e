# compiled
"""Every user heap that a run has had."""

from collections import Counter
from collections.abc import Callable
from typing import Final, final

from emu.base.events import Record
from emu.heap.failures import Attempts
from emu.heap.heap import Heap
from emu.vm.content import Content
from emu.vm.spaces.space import AddressSpace


@final
class HeapRegistry:
    """Finds a live heap by address, and keeps the totals of those that have died."""

    def __init__(self) -> None:
        self.live: dict[Content, list[Heap]] = {}  # by the memory that they lie in
        self.names: dict[str, Record] = {}  # in the order first opened
        self.dead: dict[str, Counter[str]] = {}  # by name: totals
        self.collectors: dict[str, Callable[[], dict[str, int]]] = {}
        self.attempts: Final = Attempts()

    def opened(self, heap: Heap) -> None:
        heap.attempts = self.attempts
        self.live.setdefault(heap.arena.content, []).append(heap)
        facts: Record = {"allocator": heap.config.allocator.name, "base": hex(heap.base())}
        self.names[heap.name] = facts
        heap.log.emit("heap.start", {"heap": heap.name, **facts, "size": heap.allocator.size()})

    def add_collector(self, name: str, facts: Record, totals: Callable[[], dict[str, int]]) -> None:
        """Add a collector's heap, which keeps its own totals."""
        self.names[name] = facts
        self.collectors[name] = totals

    def remove_collector(self, name: str) -> None:
        """The collector has gone, and only its totals are kept."""
        self.dead.setdefault(name, Counter()).update(self.collectors.pop(name)())

    def closed(self, heap: Heap) -> None:
        neighbours = self.live[heap.arena.content]
        neighbours.remove(heap)
        if not neighbours:
            del self.live[heap.arena.content]
        heap.die()
        self.dead.setdefault(heap.name, Counter()).update(heap.totals())

    def heap_at(self, space: AddressSpace, address: int) -> Heap | None:
        region = space.region_at(address >> space.page_shift) if self.live else None
        heaps = None if region is None else self.live.get(region.backing.content)
        if heaps is not None:
            for heap in heaps:
                if heap.holds(address):
                    return heap
        return None

    def metrics(self) -> dict[str, float]:
        """A heap that was never used does not count against utilisation."""
        each = list(self._totals().values())
        summed: Counter[str] = Counter()
        for totals in [totals for totals in each if totals["heap.allocs"]] or each:
            summed.update(totals)
        summed["heap.failures"] = sum([totals["heap.failures"] for totals in each])
        summed["heap.search_steps"] = sum([totals["heap.search_steps"] for totals in each])
        return _with_ratios(summed)

    def per_heap(self) -> dict[str, Record]:
        """Heaps of one name, as of a thread that ran twice, are summed."""
        totals = self._totals()
        return {
            name: facts | {"metrics": _with_ratios(totals[name])}
            for name, facts in self.names.items()
        }

    def _totals(self) -> dict[str, Counter[str]]:
        totals = {name: Counter(self.dead.get(name)) for name in self.names}
        for heaps in self.live.values():
            for heap in heaps:
                totals[heap.name].update(heap.totals())
        for name, own in self.collectors.items():
            totals[name].update(own())
        return totals


def _with_ratios(totals: Counter[str]) -> Record:
    payload, allocated, free = totals["heap.peak_payload"], totals["allocated"], totals["free"]
    metrics: Record = {name: n for name, n in totals.items() if name.startswith("heap.")}
    metrics["heap.utilisation"] = _share(payload, totals["heap.peak_size"])
    metrics["heap.internal_fragmentation"] = _share(allocated - payload, allocated)
    metrics["heap.external_fragmentation"] = _share(free - totals["largest"], free)
    return metrics


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
