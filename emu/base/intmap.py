# compiled
"""A hash map of integers that never boxes them, for the lookups that every access makes."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

ABSENT: Final = -1
_LARGEST: Final = 0x7FFFFFFFFFFFFFFF
_ROOMY: Final = 1 << 14  # cells
GOLDEN: Final = 0x61C8864680B583EB


@final
class IntMap:
    """Keys are not negative. Linear probing over cells of (key, value), at most half full."""

    def __init__(self) -> None:
        self.cells = vec[i64]([ABSENT] * 32)
        self.mask: i64 = 30
        self.shift: i64 = 59
        self.count: i64 = 0

    def copy(self) -> "IntMap":
        twin = IntMap()
        twin.cells = self.cells[:]
        twin.mask, twin.shift, twin.count = self.mask, self.shift, self.count
        return twin

    def clear(self) -> None:
        """Give its memory back too."""
        self.cells = vec[i64]([ABSENT] * 32)
        self.mask, self.shift, self.count = 30, 59, 0

    def _home(self, key: i64) -> i64:  # inline
        # The mask keeps only bits of the low 64, so wrapping (compiled) or not gives one answer.
        return ((key * GOLDEN) >> (self.shift & 63)) & self.mask

    def _cell(self, key: i64) -> i64:  # inline, unchecked
        """The cell that holds `key`, or the empty one where it belongs."""
        i = self._home(key)
        while self.cells[i] != key and self.cells[i] != ABSENT:
            i = (i + 2) & self.mask
        return i

    def get(self, key: i64) -> i64:  # inline, unchecked
        i = self._cell(key) + 1
        return self.cells[i]

    def put(self, key: i64, value: i64) -> None:
        i = self._cell(key)
        self.cells[i + 1] = value
        if self.cells[i] == ABSENT:
            self.cells[i] = key
            self.count += 1
            if self.count * 4 > self.mask:
                self._resize(1)

    def remove(self, key: i64) -> None:
        hole = self._cell(key)
        cells = self.cells
        if cells[hole] == ABSENT:
            return
        self.count -= 1
        i = (hole + 2) & self.mask
        while cells[i] != ABSENT:
            # Pull back each later key whose probe passes through the hole.
            if (i - self._home(cells[i])) & self.mask >= (i - hole) & self.mask:
                cells[hole] = cells[i]
                cells[hole + 1] = cells[i + 1]
                hole = i
            i = (i + 2) & self.mask
        cells[hole] = ABSENT
        cells[hole + 1] = ABSENT

    def values(self) -> vec[i64]:
        """In no useful order."""
        cells = self.cells
        return vec[i64]([cells[i + 1] for i in range(0, len(cells), 2) if cells[i] != ABSENT])

    def all_keys(self) -> list[int]:
        """In order."""
        return self.keys_in(0, _LARGEST)

    def keys_in(self, first: int, end: int) -> list[int]:
        """The keys from `first` up to `end`, in order. Costs the smaller of range and map."""
        return sorted(self.unsorted_keys_in(first, end))

    def unsorted_keys_in(self, first: int, end: int) -> list[int]:
        """Their order depends only on what has been put and removed."""
        if end - first <= self.count:
            return [key for key in range(first, end) if self.cells[self._cell(key)] != ABSENT]
        while len(self.cells) > max(self.count * 64, _ROOMY):  # or each scan would cost its peak
            self._resize(-4)
        low: i64 = min(max(first, 0), _LARGEST)
        high: i64 = min(max(end - 1, ABSENT), _LARGEST)
        cells = self.cells
        return [cells[i] for i in range(0, len(cells), 2) if low <= cells[i] <= high]

    def _resize(self, doublings: i64) -> None:
        old = self.cells
        self.shift -= doublings
        self.mask = (1 << 64 - self.shift) - 2
        self.cells = vec[i64]([ABSENT] * (self.mask + 2))
        for j in range(0, len(old), 2):
            if old[j] != ABSENT:
                i = self._cell(old[j])
                self.cells[i] = old[j]
                self.cells[i + 1] = old[j + 1]
