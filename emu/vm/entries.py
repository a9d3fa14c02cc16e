# compiled
"""Every page and page-table entry that the guest has touched, as records in one vector.

A page is one page of a store, whichever address spaces it appears in. Its record also serves as
its first entry, so that a fault on a private page finds all that it needs in one place. A record
is known by its offset in the vector.
"""

from typing import Final, final

from librt.vecs import append, extend, pop, vec
from mypy_extensions import i64

from emu.base.intmap import IntMap

# The fields of an entry. Its dirty and referenced bits are kept by frame, in `Frames.bits`.
LINE: Final = 0  # what a TLB caches; 0 while the entry is invalid
NUMBER: Final = 1  # the virtual page number, in pages of its own size
FLAGS: Final = 2
PAGE: Final = 3  # the page that it maps
SIBLING: Final = 4  # the page's next entry
# The fields of a page.
FRAME: Final = 5
READY_AT: Final = 6  # when its frame can be used
EVICTED_BY: Final = 7  # the number of its latest eviction event
# Then one for each TLB: the entry's slot, or else -1 less the event that last took it out.
PLACES: Final = 8

# LINE:  | frame | WATCHED | FETCH | WRITE | READ |
WATCHED: Final = 8  # the replacement policy wants to hear of accesses
FRAME_SHIFT: Final = 4

# FLAGS: | space | order (8) | reads (4) | GLOBAL | MAPPED | page's flags (4) | rights (4) |
PAGEABLE: Final = 0x10
ON_DISK: Final = 0x20  # a fault must read it
WRITTEN: Final = 0x40  # it needs room in swap while it has no frame
HIDDEN: Final = 0x80  # resident, but the next access takes a soft fault
PAGE_FLAGS: Final = 0xF0
MAPPED: Final = 0x100
GLOBAL: Final = 0x200
READS_SHIFT: Final = 10  # how many table entries a walk reads to reach it
ORDER_SHIFT: Final = 14  # it spans 2 ** order small pages
SPACE_SHIFT: Final = 22

NULL: Final = 0  # a record that has no rights, and is in no TLB
NO_FRAME: Final = -1
NO_SLOT: Final = -1


@final
class Entries:
    def __init__(self, n_tlbs: int) -> None:
        self.blank = vec[i64]([0, 0, 0, NULL, NULL, NO_FRAME, 0, 0] + [NO_SLOT] * n_tlbs)
        self.cells = self.blank[:]
        self.unused = vec[i64]()
        self.n_keys = IntMap()  # for a large or global entry: the table keys that lead to it
        self.space_names: list[str] = []

    def add_page(self, flags: i64) -> i64:
        page = self._allocate()
        self.cells[page + PAGE] = page
        self.cells[page + FLAGS] = flags
        return page

    def add_entry(self, page: i64, number: i64, flags: i64) -> i64:
        entry = page
        if self.cells[page + FLAGS] & MAPPED:
            entry = self._allocate()
            self.cells[entry + PAGE] = page
            self.cells[entry + SIBLING] = self.cells[page + SIBLING]
            self.cells[page + SIBLING] = entry
        self.cells[entry + NUMBER] = number
        self.cells[entry + FLAGS] |= flags | MAPPED
        return entry

    def remove_entry(self, entry: i64) -> None:
        """It must be invalid, and in no TLB."""
        cells = self.cells
        previous = cells[entry + PAGE]
        if previous == entry:
            cells[entry + FLAGS] &= PAGE_FLAGS
            for field in range(PLACES, len(self.blank)):
                cells[entry + field] = NO_SLOT
            return
        while cells[previous + SIBLING] != entry:
            previous = cells[previous + SIBLING]
        cells[previous + SIBLING] = cells[entry + SIBLING]
        self.free(entry)

    def free(self, record: i64) -> None:
        cells = self.cells
        for field in range(len(self.blank)):
            cells[record + field] = self.blank[field]
        self.unused = append(self.unused, record)

    def first_of(self, page: i64) -> i64:
        """The page's first entry, or NULL. The rest follow through SIBLING."""
        return page if self.cells[page + FLAGS] & MAPPED else self.cells[page + SIBLING]

    def order(self, entry: i64) -> i64:
        return self.cells[entry + FLAGS] >> ORDER_SHIFT & 0xFF

    def first_number(self, entry: i64) -> i64:
        """The number of the first small page that it spans."""
        return self.cells[entry + NUMBER] << self.order(entry)

    def owner(self, entry: i64) -> str:
        return self.space_names[self.cells[entry + FLAGS] >> SPACE_SHIFT]

    def _allocate(self) -> i64:
        if len(self.unused) > 0:
            self.unused, record = pop(self.unused)
            return record
        self.cells = extend(self.cells, self.blank)
        return len(self.cells) - len(self.blank)
