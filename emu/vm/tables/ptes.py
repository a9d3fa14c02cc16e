# compiled
"""Page-table entries (PTEs), and the reverse map from a page to its entries."""

from typing import Final, final

from librt.vecs import append, extend, pop, vec
from mypy_extensions import i64

from emu.vm.access import ALL_RIGHTS, WRITE
from emu.vm.physical.frames import Frames
from emu.vm.physical.pages import SHARED, Pages

# An entry is one word:
#     | its frame; or while invalid, its page | order (6) | level (3) | flags | rights in effect |
# An access that the rights in effect do not allow goes to the fault dispatcher.
WATCHED: Final = 0x8  # the replacement policy wants to hear of accesses
VALID: Final = 0x10
PROTECTION_SHIFT: Final = 5  # the three rights that its region grants
COPY_ON_WRITE: Final = 0x100  # WRITE is not in effect, even if granted
GLOBAL: Final = 0x200  # TLBs keep it through a flush
UNUSED: Final = 0x400  # its first access must fault, even if its page is resident
LEVEL_SHIFT: Final = 11  # of the table that holds it, with the root at 0
ORDER_SHIFT: Final = 14  # it spans 2 ** order small pages
LARGE: Final = 0xFC000  # the bits of the order
FRAME_SHIFT: Final = 20
LASTING: Final = 0xFFFE0  # all but the frame, VALID, WATCHED and the rights in effect

NO_PTE: Final = 0  # an entry that grants nothing, and is in no TLB


@final
class Ptes:
    """An entry is a small number, which indexes each of the vectors here."""

    def __init__(self, pages: Pages, frames: Frames) -> None:
        self.pages: Final = pages
        self.frames: Final = frames
        self.words = vec[i64]([0] * 64)
        self.numbers = vec[i64]([0] * 64)  # the first virtual page that it maps
        self.spaces = vec[i64]([0] * 64)  # the index of its address space
        self.siblings = vec[i64]([0] * 64)  # the next entry of the same page
        self.previous = vec[i64]([0] * 64)  # the one before, for any but the first
        self.n_made: i64 = 1
        self.unused = vec[i64]()
        self.space_names: list[str] = []

    def add(self, page: i64, space: i64, number: i64, flags: i64) -> i64:
        """A new entry, which is invalid."""
        if len(self.unused) > 0:
            self.unused, pte = pop(self.unused)
        else:
            pte = self.n_made
            self.n_made += 1
            if pte == len(self.words):
                self._grow()
        self.words[pte] = flags
        self.numbers[pte] = number
        self.spaces[pte] = space
        self.link(pte, page)
        return pte

    def remove(self, pte: i64) -> i64:
        """Free an invalid entry, and return the page that it led to."""
        page = self.unlink(pte)
        self.words[pte] = 0
        self.unused = append(self.unused, pte)
        return page

    def link(self, pte: i64, page: i64) -> None:
        """Point an entry that has no page at this one. A page's first entry stays its first."""
        self.words[pte] = page << FRAME_SHIFT | self.words[pte] & LASTING
        first = self.pages.first_pte(page)
        if first == NO_PTE:
            self.pages.set_first_pte(page, pte)
            self.siblings[pte] = NO_PTE
        else:
            self.pages.set(page, SHARED)
            self.siblings[pte], self.previous[pte] = self.siblings[first], first
            self.previous[self.siblings[first]] = pte
            self.siblings[first] = pte

    def unlink(self, pte: i64) -> i64:
        page = self.page(pte)
        if self.pages.first_pte(page) == pte:
            self.pages.set_first_pte(page, self.siblings[pte])
        else:
            self.siblings[self.previous[pte]] = self.siblings[pte]
            self.previous[self.siblings[pte]] = self.previous[pte]
        if self.siblings[self.pages.first_pte(page)] == NO_PTE:
            self.pages.clear(page, SHARED)
        return page

    def of_page(self, page: i64) -> list[int]:
        found: list[int] = []
        pte = self.pages.first_pte(page)
        while pte != NO_PTE:
            found.append(pte)
            pte = self.siblings[pte]
        return found

    def page(self, pte: i64) -> i64:  # inline
        word = self.words[pte]
        if word & VALID:
            return self.frames.pages[word >> FRAME_SHIFT]
        return word >> FRAME_SHIFT

    def flags(self, pte: i64) -> i64:  # inline
        """What `add` would take to make its like."""
        return self.words[pte] & LASTING

    def protection(self, pte: i64) -> i64:  # inline
        return self.words[pte] >> PROTECTION_SHIFT & ALL_RIGHTS

    def level(self, pte: i64) -> i64:  # inline
        return self.words[pte] >> LEVEL_SHIFT & 7

    def order(self, pte: i64) -> i64:  # inline
        return self.words[pte] >> ORDER_SHIFT & 63

    def process(self, pte: i64) -> str:
        return self.space_names[self.spaces[pte]]

    def validate(self, pte: i64, frame: i64, watched: i64) -> i64:  # inline, unchecked
        """Give an entry its page's frame and put its rights in effect. Returns its word."""
        word = self.words[pte] & LASTING
        rights = word >> PROTECTION_SHIFT & ALL_RIGHTS
        if word & COPY_ON_WRITE:
            rights &= ~WRITE
        word |= frame << FRAME_SHIFT | VALID | watched | rights
        self.words[pte] = word
        return word

    def invalidate(self, pte: i64, page: i64) -> None:  # inline, unchecked
        self.words[pte] = page << FRAME_SHIFT | self.words[pte] & LASTING

    def change(self, pte: i64, cleared: i64, added: i64) -> None:
        """Change the flags or the protection of an invalid entry."""
        self.words[pte] = self.words[pte] & ~cleared | added

    def _grow(self) -> None:
        more = vec[i64]([0] * len(self.words))
        self.words = extend(self.words, more)
        self.numbers = extend(self.numbers, more)
        self.spaces = extend(self.spaces, more)
        self.siblings = extend(self.siblings, more)
        self.previous = extend(self.previous, more)
