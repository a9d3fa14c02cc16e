# compiled
"""A memory object: what a chunk or a flat process holds, apart from where it is mapped."""

from typing import final

from mypy_extensions import i64

from emu.base.extents import Extents
from emu.vm.content import Content
from emu.vm.pages import Page


@final
class Store:
    """Its bytes stay here wherever its pages are, as they would in RAM and swap together.

    A pageable store's pages get frames when they fault. Any other takes them when it commits.
    """

    def __init__(self, blank: i64, pageable: bool, on_disk: bool = False) -> None:
        self.content = Content(blank)
        self.pageable = pageable
        self.on_disk = on_disk  # even a first touch reads the page, as for code
        self.committed = Extents()  # of page indexes
        self.pages: dict[int, Page] = {}
        self.regions: list[Region] = []

    def page(self, index: int) -> Page:
        page = self.pages.get(index)
        if page is None:
            page = self.pages[index] = Page(self.pageable, self.on_disk)
        return page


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
