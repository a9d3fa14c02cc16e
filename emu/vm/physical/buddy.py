# compiled
"""The buddy allocator of physical frame numbers (Knowlton, 1965)."""

from typing import Final, final

from mypy_extensions import i64

NONE_FREE: Final = -1


@final
class FrameAllocator:
    """A block of order n is 2 ** n frames, and starts at a multiple of that.

    Single frames are dealt upwards from one open range, which is at first the whole of RAM, and
    afterwards the smallest free block. Frames in `held_back` are never dealt.
    """

    def __init__(self, total: i64, held_back: set[int]) -> None:
        self.held_back = held_back
        self.blocks: list[dict[int, None]] = [{} for _ in range(int(total).bit_length())]
        self.next: i64 = 0
        self.end: i64 = total

    def take_one(self) -> i64:
        while True:
            if self.next == self.end:
                order = self._smallest(0)
                if order == NONE_FREE:
                    return NONE_FREE
                self.next = self.blocks[order].popitem()[0]
                self.end = self.next + (1 << order)
            self.next += 1
            if not self.held_back or self.next - 1 not in self.held_back:
                return self.next - 1

    def take(self, order: i64) -> i64:
        """The first frame of a block, or NONE_FREE."""
        self._close_range()
        found = self._smallest(order)
        if found == NONE_FREE:
            return NONE_FREE
        first: i64 = self.blocks[found].popitem()[0]
        while found > order:
            found -= 1
            self.blocks[found][first + (1 << found)] = None
        return first

    def give_back(self, first: i64, order: i64) -> None:
        """Free a block, joining it to its buddy for as long as that is free too."""
        while first ^ (1 << order) in self.blocks[order]:
            del self.blocks[order][first ^ (1 << order)]
            first &= ~(1 << order)
            order += 1
        self.blocks[order][first] = None

    def _smallest(self, least: i64) -> i64:
        for order in range(least, len(self.blocks)):
            if self.blocks[order]:
                return order
        return NONE_FREE

    def _close_range(self) -> None:
        first, end = int(self.next), int(self.end)
        self.next = self.end
        for stop in [*sorted(each for each in self.held_back if first <= each < end), end]:
            while first < stop:
                size = min(first & -first or stop, stop - first)
                self.give_back(first, size.bit_length() - 1)
                first += 1 << size.bit_length() - 1
            first += 1
