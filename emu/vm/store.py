# compiled
"""A memory object: what a chunk or a flat process holds, apart from where it is mapped."""

from typing import final

from mypy_extensions import i64

from emu.base.extents import Extents
from emu.base.intmap import IntMap
from emu.vm.content import Content


@final
class Store:
    """Its bytes stay here wherever its pages are, as they would in RAM and swap together.

    A pageable store's pages get frames when they fault. Any other takes them when it commits.
    With an `order`, it has large pages of 2 ** order small ones. Those are never paged, and must
    be mapped and committed whole. Indexes and page numbers still count small pages.
    """

    def __init__(self, blank: i64, pageable: bool, on_disk: bool = False, order: int = 0) -> None:
        self.content = Content(blank)
        self.pageable = pageable and order == 0
        self.on_disk = on_disk  # even a first touch reads the page, as for code
        self.order = order
        self.committed = Extents()  # of page indexes
        self.pages = IntMap()  # the records of those touched
        self.regions: list[Region] = []


@final
class Region:
    """Pages `first` up to `end` of an address space, showing a store from page `store_first`."""

    def __init__(
        self, name: str, store: Store, first: int, end: int, rights: i64, store_first: int = 0
    ) -> None:
        self.name = name
        self.store = store
        self.first = first
        self.end = end
        self.rights = rights
        self.to_store = store_first - first  # add to a virtual page number for the store's index
        self.space_index: i64 = -1
        # Its entries outlive a flush, and serve each such region with its place and rights.
        self.is_global = False

    def page_index(self, number: int) -> int:
        """The key, in the store's `pages`, of the page that holds a virtual one."""
        return (number + self.to_store) >> self.store.order << self.store.order
