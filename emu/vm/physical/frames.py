# compiled
"""The frames of RAM: how many are spoken for, and what each holds."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from emu.base.rng import Rng
from emu.vm.physical.buddy import NONE_FREE, FrameAllocator
from emu.vm.physical.pages import NO_FRAME, NO_PAGE
from emu.vm.physical.usage import MemoryUsage

# DIRTY is the same bit as WRITE, so that an access sets `REFERENCED | kind & DIRTY`.
REFERENCED: Final = 1
DIRTY: Final = 2

_SHUFFLED: Final = 4096  # how many frames `placement: random` draws among


@final
class Frames:
    """Frames are reserved by count, and each is listed only once its page is touched.

    So a `frame` is an index into what has been listed, and `numbers[frame]` is where it lies in
    RAM. A large page has one frame, whose number is that of the first in its block.
    """

    def __init__(self, total: i64, page_size: int, usage: MemoryUsage, rng: Rng | None) -> None:
        self.total = total
        self.n_free = total
        self.page_size = page_size
        self.usage: Final = usage
        self.rng = rng  # with one, frames are dealt in no order
        self.bits = vec[i64]()
        self.pages = vec[i64]()
        self.numbers = vec[i64]()
        self.ready_at = vec[i64]()  # when the transfer that fills it ends
        self.vacant = vec[i64]()  # single frames that keep their numbers; the last is used first
        self.unlisted: list[int] = []  # indexes that can be used again
        self.orders: dict[int, int] = {}  # of each frame that is a block
        self.preset: set[int] = set()  # numbers that are kept for presets while others are left
        self.named: dict[int, int] = {}  # the frame that has each of those, if one has
        self.allocator = FrameAllocator(total, self.preset)

    def reserve(self, n: i64) -> None:
        """Take `n` of the free frames; a negative `n` gives them back."""
        self.n_free -= n
        self.usage.add(int(n) * self.page_size)

    def take(self) -> i64:
        """One of the frames reserved."""
        if self.rng is not None and len(self.vacant) == 0:
            self._shuffle_more(self.rng)
        if len(self.vacant) > 0:
            self.vacant, frame = pop(self.vacant)
            return frame
        number = self.allocator.take_one()
        if number == NONE_FREE:
            return self.take_numbered(min(self.preset - self.named.keys()))
        return self._list(number)

    def take_numbered(self, number: int) -> i64:
        """`take`, for a preset. A page that is in that frame moves to a free one."""
        if number not in self.named:
            self.named[number] = self._list(number)
            return self.named[number]
        frame = self.take()
        holder: i64 = self.named[number]
        other = self.numbers[frame]
        self.numbers[holder] = other
        if other in self.named:
            self.named[other] = holder
        self.numbers[frame] = number
        self.named[number] = frame
        return frame

    def take_block(self, order: i64, compacts: bool = False) -> i64:
        """2 ** order frames in a row, or NO_FRAME if what is free is too fragmented.

        With `compacts`, pages are first moved out of the way, at no cost.
        """
        number = self.allocator.take(order)
        if number == NONE_FREE:
            self._free_vacant()
            number = self.allocator.take(order)
        if number == NONE_FREE and compacts:
            number = self._compact(order)
        if number == NONE_FREE:
            return NO_FRAME
        frame = self._list(number)
        self.orders[frame] = order
        return frame

    def split(self, frame: i64) -> list[int]:
        """Make a block single frames, each with its bits. The first is still `frame`."""
        others = [
            self._list(self.numbers[frame] + i) for i in range(1, 1 << self.orders.pop(frame))
        ]
        for other in others:
            self.bits[other] = self.bits[frame]
        return [frame, *others]

    def join(self, frames: list[int], order: i64) -> None:
        """Undo `split`. The block has each bit that any of its frames had."""
        self.orders[frames[0]] = order
        for other in frames[1:]:
            self.bits[frames[0]] |= self.bits[other]
            self.pages[other] = NO_PAGE
            self.ready_at[other] = 0
            self.unlisted.append(other)

    def vacate(self, frame: i64) -> None:
        """Take the page out of a frame, which stays reserved."""
        self.pages[frame] = NO_PAGE
        self.ready_at[frame] = 0
        if self.orders and frame in self.orders:
            self.allocator.give_back(self.numbers[frame], self.orders.pop(frame))
            self.unlisted.append(frame)
        else:
            self.vacant = append(self.vacant, frame)

    def _list(self, number: i64) -> i64:
        if self.unlisted:
            frame: i64 = self.unlisted.pop()
            self.numbers[frame] = number
            return frame
        self.bits = append(self.bits, 0)
        self.numbers = append(self.numbers, number)
        self.pages = append(self.pages, NO_PAGE)
        self.ready_at = append(self.ready_at, 0)
        return len(self.pages) - 1

    def _shuffle_more(self, rng: Rng) -> None:
        for n in range(_SHUFFLED):
            number = self.allocator.take_one()
            if number == NONE_FREE:
                return
            frame, i = self._list(number), rng.below(n + 1)
            self.vacant = append(self.vacant, frame)
            self.vacant[n] = self.vacant[i]
            self.vacant[i] = frame

    def _free_vacant(self) -> None:
        vacant, self.vacant = self.vacant, vec[i64]()
        for frame in vacant:
            if self.numbers[frame] in self.preset:
                self.vacant = append(self.vacant, frame)
            else:
                self.allocator.give_back(self.numbers[frame], 0)
                self.unlisted.append(frame)

    def _compact(self, order: i64) -> i64:
        """Place every page again, the largest first, and a new block after the old ones."""
        self.allocator = FrameAllocator(self.total, self.preset)
        for frame in sorted(self.orders, key=lambda frame: -self.orders[frame]):
            self.numbers[frame] = self.allocator.take(self.orders[frame])
        number = self.allocator.take(order)
        for frame in range(len(self.pages)):
            is_small = self.pages[frame] != NO_PAGE and frame not in self.orders
            if is_small and self.numbers[frame] not in self.preset:
                self.numbers[frame] = self.allocator.take_one()
        return number
