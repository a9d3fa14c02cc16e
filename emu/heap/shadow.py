# compiled
"""Metadata kept on the host, beside an arena's memory, where the guest cannot overwrite them."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i32, i64

_SHIFT: Final = 9
_WORDS: Final = 128
_HOST_LINE: Final = 64
_BLANK: Final = vec[i32]([0] * _WORDS)


@final
class Shadow:
    """A signed 32-bit word, 0 at first, for each offset that is a multiple of `unit`: 4, 2 or 1.

    Speed: it is a two-level table and not a hash map, so neighbours in the heap are neighbours on
    the host. Leaves are made when first written. Until then they share the blank one at 0.
    """

    def __init__(self, unit: int = 4) -> None:
        self.scale: i64 = 2 - unit // 2  # shifts an offset to a multiple of 4
        self.leaves = vec[i32]([0] * 16)
        self.n_leaves: i64 = 16
        self.words = _BLANK[:]
        self.checksum: i64 = 0  # a result of `read_ahead`, so that the compiler keeps its reads

    def get(self, offset: i64) -> i64:
        offset <<= self.scale
        if offset >> _SHIFT >= self.n_leaves:
            return 0
        return i64(self.words[i64(self.leaves[offset >> _SHIFT]) + (offset >> 2 & _WORDS - 1)])

    def put(self, offset: i64, word: i64) -> None:
        offset <<= self.scale
        leaf: i64 = 0
        if offset >> _SHIFT < self.n_leaves:
            leaf = i64(self.leaves[offset >> _SHIFT])
        if leaf == 0:
            leaf = self._add_leaf(offset >> _SHIFT)
        self.words[leaf + (offset >> 2 & _WORDS - 1)] = i32(word)

    def read_ahead(self, offsets: vec[i64], n: i64) -> None:
        """Speed: read around `n` offsets in one short loop, where the host overlaps its waits."""
        leaves, words = self.leaves, self.words
        checksum: i64 = 0
        for i in range(2 * n):
            offset = offsets[i >> 1] - 4 + _HOST_LINE * (i & 1)
            if 0 <= offset >> _SHIFT < self.n_leaves:
                checksum ^= i64(words[i64(leaves[offset >> _SHIFT]) + (offset >> 2 & _WORDS - 1)])
        self.checksum = checksum

    def offsets(self) -> list[int]:
        """Those whose word is not 0, in order."""
        found: list[int] = []
        words = self.words
        for index in range(self.n_leaves):
            leaf = i64(self.leaves[index])
            if leaf != 0:
                for i in range(i64(_WORDS)):
                    if words[leaf + i] != 0:
                        found.append((index << _SHIFT) + 4 * i >> self.scale)
        return found

    def _add_leaf(self, index: i64) -> i64:
        while index >= self.n_leaves:
            self.leaves = extend(self.leaves, vec[i32]([0] * self.n_leaves))
            self.n_leaves *= 2
        leaf: i64 = len(self.words)
        self.words = extend(self.words, _BLANK)
        self.leaves[index] = i32(leaf)
        return leaf
