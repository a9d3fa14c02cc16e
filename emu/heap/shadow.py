# compiled
"""Metadata kept on the host, beside an arena's memory, where the guest cannot overwrite them."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i32, i64

_LEAF_SHIFT: Final = 7
_WORDS: Final = 128
_HOST_LINE: Final = 64
_BLANK: Final = vec[i32]([0] * _WORDS)


@final
class Shadow:
    """A signed 32-bit word, 0 at first, for each multiple of `unit`, which is a power of two.

    Speed: it is a two-level table and not a hash map, so neighbours in the heap are neighbours on
    the host. Leaves are made when first written. Until then they share the blank one at 0.
    """

    def __init__(self, unit: int = 4) -> None:
        self.shift: i64 = unit.bit_length() - 1
        self.leaves = vec[i32]([0] * 16)
        self.words = _BLANK[:]
        self.checksum: i64 = 0  # a result of `read_ahead`, so that the compiler keeps its reads

    def get(self, offset: i64) -> i64:  # inline, unchecked
        i = offset >> self.shift
        return i64(self.words[self._leaf(i >> _LEAF_SHIFT) + (i & _WORDS - 1)])

    def put(self, offset: i64, word: i64) -> None:  # inline, unchecked
        i = offset >> self.shift
        leaf = self._leaf(i >> _LEAF_SHIFT)
        if leaf == 0:
            leaf = self._add_leaf(i >> _LEAF_SHIFT)
        self.words[leaf + (i & _WORDS - 1)] = i32(word)

    def read_ahead(self, offsets: vec[i64], n: i64) -> None:
        """Speed: read around `n` offsets in one short loop, where the host overlaps its waits."""
        checksum: i64 = 0
        for i in range(n):
            checksum ^= self.get(offsets[i] - 4) ^ self.get(offsets[i] - 4 + _HOST_LINE)
        self.checksum = checksum

    def offsets(self) -> list[int]:
        """Those whose word is not 0, in order."""
        found: list[int] = []
        words = self.words
        for index in range(len(self.leaves)):
            leaf = self._leaf(index)
            if leaf != 0:
                for i in range(i64(_WORDS)):
                    if words[leaf + i] != 0:
                        found.append((index << _LEAF_SHIFT) + i << self.shift)
        return found

    def _leaf(self, index: i64) -> i64:  # inline, unchecked
        """Where it starts in `words`."""
        if 0 <= index < len(self.leaves):
            return i64(self.leaves[index])
        return 0

    def _add_leaf(self, index: i64) -> i64:
        while index >= len(self.leaves):
            self.leaves = extend(self.leaves, vec[i32]([0] * len(self.leaves)))
        leaf: i64 = len(self.words)
        self.words = extend(self.words, _BLANK)
        self.leaves[index] = i32(leaf)
        return leaf
