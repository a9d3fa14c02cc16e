# compiled
"""Stretches of an arena that do not overlap, each with a value."""

from typing import Final, final

from mypy_extensions import i64

_SHIFT: Final = 16


@final
class _Bucket:
    def __init__(self) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.values: list[object] = []  # None for a stretch that has been cleared

    def first_after(self, offset: int) -> i64:
        """The index of the first stretch that ends above it. Speed: `bisect` would box each."""
        low: i64 = 0
        high: i64 = len(self.ends)
        while low < high:
            middle = (low + high) >> 1
            if self.ends[middle] <= offset:
                low = middle + 1
            else:
                high = middle
        return low

    def replace(self, start: int, end: int, value: object) -> bool:
        """Speed: a cell that is used again and again keeps its place. False if it has none."""
        i = self.first_after(start)
        if i == len(self.starts) or self.starts[i] != start or self.ends[i] != end:
            return False
        self.values[i] = value
        return True

    def insert(self, i: int, start: int, end: int, value: object) -> None:
        self.starts.insert(i, start)
        self.ends.insert(i, end)
        self.values.insert(i, value)

    def clear(self, start: int, end: int) -> None:
        i: int = self.first_after(start)
        while i < len(self.starts) and self.starts[i] < end:
            low, high, value = self.starts.pop(i), self.ends.pop(i), self.values.pop(i)
            if high > end:
                self.insert(i, end, high, value)
            if low < start:
                self.insert(i, low, start, value)
                i += 1


@final
class IntervalMap:
    """Sorted lists, one for each 64 KiB, so that no change moves more than a few of them."""

    def __init__(self) -> None:
        self.buckets: dict[int, _Bucket] = {}
        self.used = False

    def put(self, start: int, end: int, value: object) -> None:
        """It replaces whatever it overlaps."""
        self.used = True
        for index in range(start >> _SHIFT, (end - 1 >> _SHIFT) + 1):
            bucket = self.buckets.get(index)
            if bucket is None:
                bucket = self.buckets[index] = _Bucket()
            low, high = max(start, index << _SHIFT), min(end, index + 1 << _SHIFT)
            if not bucket.replace(low, high, value):
                bucket.clear(low, high)
                bucket.insert(bucket.first_after(low), low, high, value)

    def clear(self, start: int, end: int) -> None:
        for index in range(start >> _SHIFT, (end - 1 >> _SHIFT) + 1):
            bucket = self.buckets.get(index)
            if bucket is not None and not bucket.replace(start, end, None):
                bucket.clear(start, end)

    def find(self, start: int, end: int) -> object:
        """The value of the lowest stretch that overlaps this one, or None."""
        for index in range(start >> _SHIFT, (end - 1 >> _SHIFT) + 1):
            bucket = self.buckets.get(index)
            if bucket is not None:
                i = bucket.first_after(start)
                while i < len(bucket.starts) and bucket.starts[i] < end:
                    if bucket.values[i] is not None:
                        return bucket.values[i]
                    i += 1
        return None
