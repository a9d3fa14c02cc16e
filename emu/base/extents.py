# compiled
"""A set of integers kept as sorted runs, so that its cost follows the runs and not the size."""

from bisect import bisect_left, bisect_right
from typing import final

from mypy_extensions import i64


@final
class Extents:
    """Ranges are half-open. `edges` alternates between the start of a run and its end."""

    def __init__(self) -> None:
        self.edges: list[int] = []
        self.size = 0

    def covers(self, first: int, end: int) -> bool:
        edges = self.edges
        if len(edges) == 2:
            return edges[0] <= first and end <= edges[1]
        i = bisect_right(edges, first)
        return i % 2 == 1 and end <= edges[i]

    def runs(self) -> list[tuple[int, int]]:
        return list(zip(self.edges[::2], self.edges[1::2], strict=True))

    def inside(self, first: int, end: int) -> list[tuple[int, int]]:
        """The parts of the range that are in the set."""
        return self._parts(first, end, 1)

    def outside(self, first: int, end: int) -> list[tuple[int, int]]:
        """The parts of the range that are not."""
        return self._parts(first, end, 0)

    def highest_gap(self, low: int, high: int, length: int, alignment: int) -> int | None:
        """The highest start, from `low`, of an aligned range that is outside the set."""
        edges = self.edges
        i: i64 = bisect_left(edges, high)
        if i & 1:
            high, i = edges[i - 1], i - 1
        while True:
            below = edges[i - 1] if i > 0 else low
            if high - below >= length:
                first = (high - length) // alignment * alignment
                if first >= max(below, low):
                    return first
            if below <= low:
                return None
            high, i = edges[i - 2], i - 2

    def add(self, first: int, end: int) -> None:
        self.size += sum(stop - start for start, stop in self.outside(first, end))
        self._paint(first, end, 1)

    def remove(self, first: int, end: int) -> None:
        self.size -= sum(stop - start for start, stop in self.inside(first, end))
        self._paint(first, end, 0)

    def _parts(self, first: int, end: int, parity: int) -> list[tuple[int, int]]:
        if first >= end:
            return []
        low = bisect_right(self.edges, first)
        cuts = [first, *self.edges[low : bisect_left(self.edges, end)], end]
        return [(cuts[i], cuts[i + 1]) for i in range(len(cuts) - 1) if (low + i) % 2 == parity]

    def _paint(self, first: int, end: int, parity: int) -> None:
        if first < end:
            low = bisect_left(self.edges, first)
            high = bisect_right(self.edges, end)
            self.edges[low:high] = [first] * (low % 2 != parity) + [end] * (high % 2 != parity)
