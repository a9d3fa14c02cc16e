# compiled
"""Every page that the guest has touched, in RAM or not, whichever address spaces it is in."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

# A page's state is one word:
#     | its frame; or without one, the event that evicted it | order (6) | flags (10) |
RESIDENT: Final = 0x1
PAGEABLE: Final = 0x2
ON_DISK: Final = 0x4  # a fault must read it
WRITTEN: Final = 0x8  # it needs room in swap while it has no frame
HIDDEN: Final = 0x10  # resident, but the next access takes a soft fault
EVICTED: Final = 0x20  # at some time
OWNED: Final = 0x40  # by a memory object; any other page is freed with its last entry
FILE: Final = 0x80  # it is written back to its file, and never to swap
SHARED: Final = 0x100  # it has more than one page-table entry
LARGE: Final = 0xFC00  # the bits of its order: it spans 2 ** order small pages
_ORDER_SHIFT: Final = 10
PLACE_SHIFT: Final = 16
FLAGS: Final = 0xFFFF

NO_PAGE: Final = 0
NO_FRAME: Final = -1


@final
class Pages:
    """A page is a small number. It has two words: its state, and its first page-table entry."""

    def __init__(self) -> None:
        self.words = vec[i64]([0, 0])
        self.unused = vec[i64]()

    def add(self, flags: i64, order: i64) -> i64:
        if len(self.unused) > 0:
            self.unused, page = pop(self.unused)
        else:
            page = len(self.words) >> 1
            self.words = append(append(self.words, 0), 0)
        self.words[2 * page] = flags | order << _ORDER_SHIFT
        return page

    def free(self, page: i64) -> None:
        """It must have no entries left."""
        self.words[2 * page] = 0
        self.unused = append(self.unused, page)

    def all(self) -> list[int]:
        return [page for page in range(len(self.words) >> 1) if self.words[2 * page] != 0]

    def flags(self, page: i64) -> i64:  # inline, unchecked
        return self.words[2 * page] & FLAGS

    def set(self, page: i64, flags: i64) -> None:  # inline
        self.words[2 * page] |= flags

    def clear(self, page: i64, flags: i64) -> None:  # inline
        self.words[2 * page] &= ~flags

    def order(self, page: i64) -> i64:  # inline
        return (self.words[2 * page] & LARGE) >> _ORDER_SHIFT

    def set_order(self, page: i64, order: i64) -> None:
        self.words[2 * page] = self.words[2 * page] & ~LARGE | order << _ORDER_SHIFT

    def frame(self, page: i64) -> i64:  # inline
        state = self.words[2 * page]
        if state & RESIDENT:
            return state >> PLACE_SHIFT
        return NO_FRAME

    def evicted_by(self, page: i64) -> i64:  # inline
        """The number of the event, for a page with no frame. 0 if it has never had one."""
        return self.words[2 * page] >> PLACE_SHIFT

    def load(self, page: i64, frame: i64) -> None:  # inline, unchecked
        self.words[2 * page] = frame << PLACE_SHIFT | self.words[2 * page] & FLAGS | RESIDENT

    def unload(self, page: i64, seq: i64) -> i64:  # inline, unchecked
        """Record its eviction by event `seq`, and return its flags."""
        flags = self.words[2 * page] & FLAGS & ~(RESIDENT | HIDDEN) | ON_DISK | EVICTED
        self.words[2 * page] = seq << PLACE_SHIFT | flags
        return flags

    def first_pte(self, page: i64) -> i64:  # inline, unchecked
        return self.words[2 * page + 1]

    def set_first_pte(self, page: i64, pte: i64) -> None:  # inline
        self.words[2 * page + 1] = pte
