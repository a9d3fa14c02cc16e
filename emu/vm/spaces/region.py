# compiled
"""A region of an address space, and the memory object that backs it."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.extents import Extents
from emu.base.intmap import IntMap
from emu.vm.content import Content
from emu.vm.physical.pages import FILE, ON_DISK, OWNED, PAGEABLE

# The kinds of memory object, as the flags that each gives its pages.
FIXED: Final = OWNED  # it takes frames when it commits, and keeps them
ANONYMOUS: Final = OWNED | PAGEABLE  # a page is filled on its first touch
IMAGE: Final = ANONYMOUS | ON_DISK  # even a first touch reads the page, as for code
CACHED_FILE: Final = ANONYMOUS | FILE  # one that was read lately, so a first touch reads nothing
DISK_FILE: Final = CACHED_FILE | ON_DISK
PRIVATE: Final = PAGEABLE  # an address space's own memory, whose pages belong to their entries


@final
class MemoryObject:
    """What a chunk, a file or a process holds, apart from where it is mapped.

    Its bytes stay here wherever its pages are, as they would in RAM and on disk together.
    With an `order`, it has large pages of 2 ** order small ones. Those are never paged, and must
    be mapped and committed whole. Indexes and page numbers still count small pages.
    """

    def __init__(self, name: str, kind: i64, blank: i64 = 0, order: int = 0) -> None:
        self.name = name
        self.kind: i64 = FIXED if order else kind
        self.pageable = self.kind & PAGEABLE != 0
        self.order = order
        self.content = Content(blank)
        self.committed = Extents()  # of page indexes
        self.pages = IntMap()  # by index: those that it owns
        self.regions: dict[Region, None] = {}
        self.is_transient = False  # it is freed with its last region


@final
class Region:
    """Pages `first` up to `end` of an address space, showing its backing from page `offset`."""

    def __init__(
        self, backing: MemoryObject, first: int, end: int, rights: i64, offset: int = 0
    ) -> None:
        self.backing = backing
        self.name = backing.name
        self.first = first
        self.end = end
        self.rights = rights
        self.to_index = offset - first  # add to a virtual page number for its index in the backing
        self.space_index: i64 = -1
        # Its entries outlive a flush, and serve each such region with its place and rights.
        self.is_global = False
        self.copies_on_write = False  # a private mapping of a file
        self.mmapped = False  # so it faults whenever Linux would
        self.advice = ""  # `huge` or `no_huge`

    def part(self, first: int, end: int) -> "Region":
        """One like it over other pages, and as yet in no address space."""
        part = Region(self.backing, first, end, self.rights, first + self.to_index)
        part.name, part.advice = self.name, self.advice
        part.copies_on_write, part.mmapped = self.copies_on_write, self.mmapped
        return part

    def continues(self, below: "Region") -> bool:
        """Whether the two could be one."""
        return below.end == self.first and below._traits() == self._traits()

    def page_index(self, number: int) -> int:
        """The key, in the backing's `pages`, of the page that holds a virtual one."""
        return (number + self.to_index) >> self.backing.order << self.backing.order

    def _traits(self) -> list[object]:
        faults = [self.copies_on_write, self.mmapped, self.advice]
        return [self.backing, self.to_index, self.rights, self.name, *faults]
