# compiled
"""Circular queues of small integers, in which each operation takes constant time."""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

NOTHING: Final = -1


@final
class Wheels:
    """Several wheels over the items 0, 1, 2, ..., each of which is on at most one.

    A wheel's hand points at its oldest item, and the newest is just before that. So moving the
    hand on makes the oldest item the newest, with no relinking.
    """

    def __init__(self, n_wheels: i64 = 1) -> None:
        self.hands: Final = vec[i64]([NOTHING] * n_wheels)
        self.after = vec[i64]()
        self.before = vec[i64]()

    def holds(self, item: i64) -> bool:
        return item < len(self.after) and self.after[item] != NOTHING

    def add(self, wheel: i64, item: i64) -> None:
        """Put on an item as the newest."""
        while item >= len(self.after):
            self.after = append(self.after, NOTHING)
            self.before = append(self.before, NOTHING)
        after = self.after
        before = self.before
        oldest = self.hands[wheel]
        if oldest == NOTHING:
            self.hands[wheel] = before[item] = oldest = item
        newest = before[oldest]
        after[newest] = before[oldest] = item
        before[item] = newest
        after[item] = oldest

    def remove(self, wheel: i64, item: i64) -> None:
        after = self.after
        following = after[item]
        if following == item:
            self.hands[wheel] = NOTHING
        elif self.hands[wheel] == item:
            self.hands[wheel] = following
        after[self.before[item]] = following
        self.before[following] = self.before[item]
        after[item] = NOTHING

    def refresh(self, wheel: i64, item: i64) -> None:
        """Make one of the wheel's items its newest."""
        oldest = self.hands[wheel]
        following = self.after[item]
        if item == oldest:
            self.hands[wheel] = following
        elif following != oldest:
            after = self.after
            before = self.before
            previous, newest = before[item], before[oldest]
            after[previous] = following
            before[following] = previous
            after[newest] = before[oldest] = item
            before[item] = newest
            after[item] = oldest

    def expire(self, wheel: i64, item: i64) -> None:
        """Make one of the wheel's items its oldest."""
        self.refresh(wheel, item)
        self.hands[wheel] = item

    def pass_over(self, wheel: i64, item: i64) -> None:
        """Move the hand to just after one of the wheel's items."""
        self.hands[wheel] = self.after[item]
