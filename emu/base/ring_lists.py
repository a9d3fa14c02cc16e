# compiled
"""Circular queues of small integers, in which each operation takes constant time."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

NOTHING: Final = -1


@final
class RingLists:
    """Several rings over the items 0, 1, 2, ..., each of which is on at most one.

    A ring's hand points at its oldest item, and the newest is just before that. So moving the
    hand on makes the oldest item the newest, with no relinking.
    """

    def __init__(self, n_rings: i64 = 1) -> None:
        self.hands: Final = vec[i64]([NOTHING] * n_rings)
        self.after = vec[i64]()
        self.before = vec[i64]()

    def holds(self, item: i64) -> bool:
        return item < len(self.after) and self.after[item] != NOTHING

    def items(self, ring: i64) -> list[int]:
        """Oldest first."""
        found: list[int] = []
        item = self.hands[ring]
        while item != NOTHING and (not found or item != self.hands[ring]):
            found.append(item)
            item = self.after[item]
        return found

    def add(self, ring: i64, item: i64) -> None:
        """Put on an item as the newest."""
        while item >= len(self.after):
            self.after = append(self.after, NOTHING)
            self.before = append(self.before, NOTHING)
        after = self.after
        before = self.before
        oldest = self.hands[ring]
        if oldest == NOTHING:
            self.hands[ring] = before[item] = oldest = item
        newest = before[oldest]
        after[newest] = before[oldest] = item
        before[item] = newest
        after[item] = oldest

    def remove(self, ring: i64, item: i64) -> None:
        after = self.after
        following = after[item]
        if following == item:
            self.hands[ring] = NOTHING
        elif self.hands[ring] == item:
            self.hands[ring] = following
        after[self.before[item]] = following
        self.before[following] = self.before[item]
        after[item] = NOTHING

    def refresh(self, ring: i64, item: i64) -> None:  # inline, unchecked
        """Make one of the ring's items its newest."""
        oldest, previous, following = self.hands[ring], self.before[item], self.after[item]
        if item == oldest:
            self.hands[ring] = following
            return
        self.after[previous] = following
        self.before[following] = previous
        newest = self.before[oldest]
        self.after[newest] = item
        self.before[oldest] = item
        self.before[item] = newest
        self.after[item] = oldest

    def expire(self, ring: i64, item: i64) -> None:  # inline
        """Make one of the ring's items its oldest."""
        self.refresh(ring, item)
        self.hands[ring] = item

    def pass_over(self, ring: i64, item: i64) -> None:  # inline, unchecked
        """Move the hand to just after one of the ring's items."""
        self.hands[ring] = self.after[item]
