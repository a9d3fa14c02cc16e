# compiled
"""Stretches of an arena that do not overlap, each with a value."""

from bisect import bisect_right
from typing import Final, final

_SHIFT: Final = 16


@final
class _Bucket:
    def __init__(self) -> None:
        self.starts: list[int] = []
        self.ends: list[int] = []
        self.values: list[object] = []

    def insert(self, i: int, start: int, end: int, value: object) -> None:
        self.starts.insert(i, start)
        self.ends.insert(i, end)
        self.values.insert(i, value)

    def clear(self, start: int, end: int) -> None:
        i = bisect_right(self.ends, start)
        while i < len(self.starts) and self.starts[i] < end:
            low, high, value = self.starts.pop(i), self.ends.pop(i), self.values.pop(i)
            if high > end:
                self.insert(i, end, high, value)
            if low < start:
                self.insert(i, low, start, value)
                i += 1


@final
class Spans:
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
            bucket.clear(low, high)
            bucket.insert(bisect_right(bucket.ends, low), low, high, value)

    def clear(self, start: int, end: int) -> None:
        for index in range(start >> _SHIFT, (end - 1 >> _SHIFT) + 1):
            bucket = self.buckets.get(index)
            if bucket is not None:
                bucket.clear(start, end)

    def find(self, start: int, end: int) -> object:
        """The value of the lowest stretch that overlaps this one, or None."""
        for index in range(start >> _SHIFT, (end - 1 >> _SHIFT) + 1):
            bucket = self.buckets.get(index)
            if bucket is not None:
                i = bisect_right(bucket.ends, start)
                if i < len(bucket.starts) and bucket.starts[i] < end:
                    return bucket.values[i]
        return None
