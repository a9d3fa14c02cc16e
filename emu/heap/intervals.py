# compiled
"""Intervals of an arena that do not overlap, each with a value."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

_SHIFT: Final = 16


@final
@mypyc_attr(free_list_len=1)
class _Interval:
    def __init__(self, start: i64, end: i64, value: object) -> None:
        self.start = start
        self.end = end
        self.value = value


@final
class IntervalMap:
    """Sorted lists, one for each 64 KiB, so that no change moves more than a few intervals."""

    def __init__(self) -> None:
        self.buckets: Final[list[list[_Interval]]] = []
        self.used = False

    def put(self, start: i64, end: i64, value: object) -> None:
        """It replaces whatever it overlaps. A value of None is the same as no interval."""
        while start < end:
            index = start >> _SHIFT
            if value is not None:
                self.used = True
                while index >= len(self.buckets):
                    self.buckets.append([])
            elif index >= len(self.buckets):
                return
            stop = min(end, index + 1 << _SHIFT)
            _put(self.buckets[index], start, stop, value)
            start = stop

    def find(self, start: i64, end: i64) -> object:
        """The value of the lowest interval that overlaps this one, or None."""
        index = max(start >> _SHIFT, 0)
        while index < len(self.buckets) and index << _SHIFT < end:
            bucket = self.buckets[index]
            for i in range(_first_after(bucket, start), len(bucket)):
                if bucket[i].start >= end:
                    break
                if bucket[i].value is not None:
                    return bucket[i].value
            index += 1
        return None


def _first_after(bucket: list[_Interval], offset: i64) -> i64:  # inline
    """The index of the first interval that ends above it. Speed: `bisect` would box each."""
    low: i64 = 0
    high: i64 = len(bucket)
    while low < high:
        middle = (low + high) >> 1
        if bucket[middle].end <= offset:
            low = middle + 1
        else:
            high = middle
    return low


def _put(bucket: list[_Interval], start: i64, end: i64, value: object) -> None:
    """Speed: an interval that is covered is used again, even for None, which a `free` undoes."""
    first = _first_after(bucket, start)
    if first < len(bucket) and bucket[first].start < start:
        below = bucket[first]
        first += 1
        if below.end > end:
            bucket.insert(first, _Interval(end, below.end, below.value))
        below.end = start
    after = first
    while after < len(bucket) and bucket[after].end <= end:
        after += 1
    if after < len(bucket) and bucket[after].start < end:
        bucket[after].start = end
    if after > first:
        covered = bucket[first]
        covered.start, covered.end, covered.value = start, end, value
        for _ in range(after - first - 1):
            bucket.pop(first + 1)
    elif value is not None:
        bucket.insert(first, _Interval(start, end, value))
