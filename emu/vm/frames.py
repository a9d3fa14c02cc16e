# compiled
"""Physical memory: how many frames are spoken for, and what each holds."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from emu.vm.entries import NULL
from emu.vm.page_table import Usage

# DIRTY is the same bit as WRITE, so that an access sets `REFERENCED | kind & DIRTY`.
REFERENCED: Final = 1
DIRTY: Final = 2


@final
class Frames:
    """Frames are reserved by count, and each is listed only once its page is touched.

    So a frame is an index into what has been listed. Its physical number differs from its index
    where a preset page table has named frames, and after a large page.
    """

    def __init__(self, total: i64, page_size: int, usage: Usage) -> None:
        self.total = total
        self.n_free = total
        self.page_size = page_size
        self.usage = usage
        self.bits = vec[i64]()
        self.pages = vec[i64]()
        self.numbers = vec[i64]()
        self.unused = vec[i64]()
        self.unused_large: dict[int, list[int]] = {}  # by order
        self.preset: set[int] = set()  # numbers that are kept for presets while others are left
        self.named: dict[int, int] = {}  # the frame that has each of those, if one has
        self.next_number: i64 = 0

    def reserve(self, n: i64) -> None:
        """Take `n` of the free frames; a negative `n` gives them back."""
        self.n_free -= n
        self.usage.add(int(n) * self.page_size)

    def take(self, order: i64 = 0) -> i64:
        """One of the frames reserved, or a run of 2 ** order of them."""
        if order > 0:
            return self._take_large(order)
        if len(self.unused) > 0:
            self.unused, frame = pop(self.unused)
            return frame
        while self.preset and self.next_number in self.preset:
            self.next_number += 1
        if self.next_number >= self.total and len(self.named) < len(self.preset):
            return self.take_numbered(min(self.preset - self.named.keys()))
        self.next_number += 1
        return self._list(self.next_number - 1)

    def take_numbered(self, number: int) -> i64:
        """`take`, for a preset. A page that is in that frame moves to a free one."""
        if number not in self.named:
            self.named[number] = self._list(number)
            return self.named[number]
        frame = self.take()
        holder: i64 = self.named[number]
        vacant = self.numbers[frame]
        self.numbers[holder] = vacant
        if vacant in self.named:
            self.named[vacant] = holder
        self.numbers[frame] = number
        self.named[number] = frame
        return frame

    def vacate(self, frame: i64, order: i64 = 0) -> None:
        """Take the page out of a frame, which stays reserved."""
        self.pages[frame] = NULL
        if order > 0:
            self.unused_large[order].append(frame)
        else:
            self.unused = append(self.unused, frame)

    def _take_large(self, order: i64) -> i64:
        unused = self.unused_large.setdefault(order, [])
        if unused:
            return unused.pop()
        length: i64 = 1 << order
        first = (self.next_number + length - 1) & -length
        self.next_number = first + length
        return self._list(first)

    def _list(self, number: i64) -> i64:
        self.bits = append(self.bits, 0)
        self.numbers = append(self.numbers, number)
        self.pages = append(self.pages, NULL)
        return len(self.pages) - 1
