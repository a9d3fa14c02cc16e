# compiled
"""Physical memory: how many frames are spoken for, and what each holds."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from emu.vm.page_table import Usage
from emu.vm.pages import NO_FRAME, Page

# DIRTY is the same bit as WRITE, so that an access sets `REFERENCED | kind & DIRTY`.
REFERENCED: Final = 1
DIRTY: Final = 2


@final
class Frames:
    """Frames are reserved by count, and each is listed only once its page is touched.

    So a frame is an index into what has been listed. Its physical number differs from its index
    only where a preset page table has named frames.
    """

    def __init__(self, total: i64, page_size: int, usage: Usage) -> None:
        self.total = total
        self.n_free = total
        self.page_size = page_size
        self.usage = usage
        self.bits = vec[i64]()
        self.pages: list[Page | None] = []
        self.numbers = vec[i64]()
        self.unused = vec[i64]()
        self.preset: set[int] = set()
        self.next_number: i64 = 0

    def reserve(self, n: i64) -> None:
        """Take `n` of the free frames; a negative `n` gives them back."""
        self.n_free -= n
        self.usage.add(int(n) * self.page_size)

    def assign(self, page: Page) -> None:
        """Put a page in one of the frames reserved."""
        if len(self.unused) == 0:
            while self.preset and self.next_number in self.preset:
                self.next_number += 1
            self.add_numbered(self.next_number)
            self.next_number += 1
        self.unused, frame = pop(self.unused)
        self.bits[frame] = 0
        self.pages[frame] = page
        page.frame = frame

    def add_numbered(self, number: i64) -> None:
        """List the frame with this physical number, as the next to be assigned."""
        self.unused = append(self.unused, len(self.bits))
        self.bits = append(self.bits, 0)
        self.numbers = append(self.numbers, number)
        self.pages.append(None)

    def vacate(self, page: Page) -> None:
        """Take a page out of its frame, which stays reserved."""
        self.pages[page.frame] = None
        self.unused = append(self.unused, page.frame)
        page.frame = NO_FRAME
