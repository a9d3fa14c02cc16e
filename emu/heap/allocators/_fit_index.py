# compiled
"""Find what a walk over every block would find, and count its steps, without making the walk."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from emu.heap.allocator import FAILED
from emu.heap.allocators._boundary_tags import ALLOCATED, LENGTH
from emu.heap.metadata import Metadata

_SHIFT: Final = 10


@final
class FitIndex:
    """A binary tree whose leaves are buckets of 1 KiB. Node n has children 2n and 2n + 1.

    A node counts the blocks that start under it, and has a bound on the longest free one. A bound
    rises at once, but falls only when a search finds it too high.
    """

    def __init__(self, words: Metadata) -> None:
        self.words: Final = words
        self.n_buckets: i64 = 1
        self.firsts = vec[i64]([0])  # by bucket: its lowest block, or 0
        self.counts = vec[i64]([0, 0])
        self.bounds = vec[i64]([0, 0])

    def add(self, block: i64) -> None:
        bucket = block >> _SHIFT
        while bucket >= self.n_buckets:
            self._double()
        if self.firsts[bucket] == 0 or block < self.firsts[bucket]:
            self.firsts[bucket] = block
        self._count(bucket, 1)

    def remove(self, block: i64, following: i64) -> None:
        bucket = block >> _SHIFT
        self._count(bucket, -1)
        if self.counts[self.n_buckets + bucket] == 0:
            self.firsts[bucket] = 0
        elif self.firsts[bucket] == block:
            self.firsts[bucket] = following

    def freed(self, block: i64, length: i64) -> None:
        bounds = self.bounds
        node = self.n_buckets + (block >> _SHIFT)
        while node > 0 and bounds[node] < length:
            bounds[node] = length
            node >>= 1

    def find(self, start: i64, need: i64) -> i64:
        """The lowest free block from `start` up with `need` bytes or more, or FAILED."""
        return self._search(1, 0, self.n_buckets << _SHIFT, start, need)

    def rank(self, block: i64) -> i64:
        """How many blocks lie below this one, or below the top of the heap."""
        counts = self.counts
        if block >> _SHIFT >= self.n_buckets:
            return counts[1]
        n: i64 = 0
        node = self.n_buckets + (block >> _SHIFT)
        while node > 1:
            if node & 1:
                n += counts[node - 1]
            node >>= 1
        other = self.firsts[block >> _SHIFT]
        while 0 < other < block:
            n += 1
            other += self.words.peek(other - 4) & LENGTH
        return n

    def _search(self, node: i64, low: i64, high: i64, start: i64, need: i64) -> i64:
        if high <= start or self.bounds[node] < need:
            return FAILED
        if node >= self.n_buckets:
            return self._search_bucket(node, start, need)
        middle = (low + high) >> 1
        block = self._search(2 * node, low, middle, start, need)
        if block == FAILED:
            block = self._search(2 * node + 1, middle, high, start, need)
        self.bounds[node] = max(self.bounds[2 * node], self.bounds[2 * node + 1])
        return block

    def _search_bucket(self, node: i64, start: i64, need: i64) -> i64:
        longest: i64 = 0
        block = self.firsts[node - self.n_buckets]
        for _ in range(self.counts[node]):
            tag = self.words.peek(block - 4)
            if tag & ALLOCATED == 0:
                if tag >= need and block >= start:
                    return block
                longest = max(longest, tag)
            block += tag & LENGTH
        self.bounds[node] = longest
        return FAILED

    def _count(self, bucket: i64, change: i64) -> None:
        counts = self.counts
        node = self.n_buckets + bucket
        while node > 0:
            counts[node] += change
            node >>= 1

    def _double(self) -> None:
        self.firsts = extend(self.firsts, vec[i64]([0] * self.n_buckets))
        self.counts = _as_left_half(self.counts)
        self.bounds = _as_left_half(self.bounds)
        self.n_buckets *= 2


def _as_left_half(tree: vec[i64]) -> vec[i64]:
    taller = vec[i64]([0] * (2 * len(tree)))
    taller[1] = tree[1]
    level: i64 = 1
    while level < len(tree):
        for i in range(level):
            taller[2 * level + i] = tree[level + i]
        level *= 2
    return taller
