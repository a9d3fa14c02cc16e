# compiled
"""A page of memory, and the page-table entries that map it. Both are made on first touch."""

from typing import Final, final

from mypy_extensions import i64

NO_FRAME: Final = -1


@final
class Page:
    """One page of a store, whichever address spaces it appears in."""

    def __init__(self, pageable: bool, on_disk: bool) -> None:
        self.pageable = pageable
        self.on_disk = on_disk  # so a fault must read it
        self.frame: i64 = NO_FRAME
        self.ready_at: i64 = 0  # when the read into `frame` ends
        self.evicted_seq: i64 = 0
        self.entry: Entry | None = None  # the first; the rest follow through `sibling`

    def entries(self) -> "list[Entry]":
        found: list[Entry] = []
        entry = self.entry
        while entry is not None:
            found.append(entry)
            entry = entry.sibling
        return found

    def forget(self, unmapped: "Entry") -> None:
        if self.entry is unmapped:
            self.entry = unmapped.sibling
        for entry in self.entries():
            if entry.sibling is unmapped:
                entry.sibling = unmapped.sibling


@final
class Entry:
    """A page-table entry. Its dirty and referenced bits are kept by frame, in `Frames.bits`."""

    def __init__(self, index: i64, owner: str, number: i64, page: Page, rights: i64) -> None:
        self.index = index  # dense across the machine, so that a TLB can find it in a vector
        self.owner = owner  # the address space's name
        self.number = number  # the virtual page number
        self.page = page
        self.rights = rights  # none, once it is unmapped
        self.valid = False
        self.sibling = page.entry
        page.entry = self
