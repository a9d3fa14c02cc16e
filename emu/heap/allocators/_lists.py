# compiled
"""Doubly linked lists of free blocks, with a bitmap of those that are not empty."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.heap.allocator import Cell
from emu.heap.metadata import Metadata
from emu.heap.shadow import Shadow

END: Final = -1
_NEXT: Final = 0
_PREVIOUS: Final = 4


@final
class FreeLists:
    """The links are a block's first two words. The heads and bitmaps cost no accesses."""

    def __init__(self, words: Metadata, n_lists: int) -> None:
        self.words: Final = words
        self.heads = vec[i64]([END] * n_lists)
        self.rows = vec[i64]([0] * (n_lists // 32 + 1))  # a bit for each list
        self.summary: i64 = 0  # a bit for each row

    def insert(self, index: i64, block: i64, after: i64) -> None:
        """`after` is a block of that list, or END for the front."""
        words = self.words
        if after == END:
            following = self.heads[index]
            self.heads[index] = block
            if following == END:
                self.rows[index >> 5] |= i64(1) << (index & 31)
                self.summary |= i64(1) << (index >> 5)
        else:
            following = words.load(after + _NEXT)
            words.store(after + _NEXT, block)
        words.store(block + _NEXT, following)
        words.store(block + _PREVIOUS, after)
        if following != END:
            words.store(following + _PREVIOUS, block)

    def remove(self, index: i64, block: i64) -> i64:
        """Returns the block that it came after, or END."""
        words = self.words
        following, after = words.load(block + _NEXT), words.load(block + _PREVIOUS)
        if following != END:
            words.store(following + _PREVIOUS, after)
        if after != END:
            words.store(after + _NEXT, following)
            return after
        self.heads[index] = following
        if following == END:
            row = self.rows[index >> 5] & ~(i64(1) << (index & 31))
            self.rows[index >> 5] = row
            if row == 0:
                self.summary &= ~(i64(1) << (index >> 5))
        return END

    def next(self, block: i64) -> i64:
        return self.words.load(block + _NEXT)

    def first_from(self, index: i64) -> i64:
        """The lowest list from this one up that is not empty, or END."""
        row = index >> 5
        bits = self.rows[row] >> (index & 31)
        if bits != 0:
            return index + _lowest_bit(bits)
        bits = self.summary >> (row + 1)
        if bits == 0:
            return END
        row += 1 + _lowest_bit(bits)
        return (row << 5) + _lowest_bit(self.rows[row])

    def blocks(self) -> list[int]:
        """Those of every list. Makes no accesses."""
        return [block for blocks in self.by_index().values() for block in blocks]

    def by_index(self) -> dict[int, list[int]]:
        """The blocks of each list that has any, in list order. Makes no accesses."""
        found: dict[int, list[int]] = {}
        index = self.first_from(0)
        while index != END:
            blocks = found[index] = []
            block = self.heads[index]
            while block != END:
                blocks.append(block)
                block = self.words.peek(block + _NEXT)
            index = self.first_from(index + 1)
        return found


def signed_cells(lengths: Shadow) -> list[Cell]:
    """The cells of a design without headers, from a table in which a free length is negated."""
    signed = [(block, int(lengths.get(block))) for block in lengths.offsets()]
    return [Cell(block, abs(length), length < 0) for block, length in signed]


def highest_bit(n: i64) -> i64:
    """The floor of log2."""
    return i64(int(n).bit_length()) - 1


def _lowest_bit(bits: i64) -> i64:
    return highest_bit(bits & -bits)
