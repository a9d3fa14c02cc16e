"""Hand out ranges of virtual pages."""

from emu.base.extents import Extents


class AddressMap:
    """The ranges reserved in one process, or in a zone that is alike in them all.

    A range that may be enlarged has the pages above it earmarked, and others keep off those for as
    long as there is room elsewhere.
    """

    def __init__(self) -> None:
        self.reserved = Extents()
        self.earmarks: dict[int, int] = {}  # by a range's first page: the end that it may reach

    def claim(self, zone: range, n_pages: int, max_pages: int) -> int | None:
        """Reserve the lowest range that fits and starts on one of `zone`'s pages."""
        holes = self.reserved.outside(zone.start, zone.stop)
        unmarked = Extents()
        for hole in holes:
            unmarked.add(*hole)
        for earmark in self.earmarks.items():
            unmarked.remove(*earmark)
        choices = (unmarked.runs(), max_pages), (unmarked.runs(), n_pages), (holes, n_pages)
        for gaps, length in choices:
            for start, end in gaps:
                first = start + -start % zone.step
                if first + length <= end:
                    self.reserved.add(first, first + n_pages)
                    if max_pages > n_pages:
                        self.earmarks[first] = first + max_pages
                    return first
        return None

    def is_free(self, first: int, end: int) -> bool:
        return not self.reserved.inside(first, end)

    def release(self, first: int, end: int) -> None:
        self.reserved.remove(first, end)
        self.earmarks.pop(first, None)
