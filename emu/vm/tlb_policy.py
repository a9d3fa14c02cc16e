# compiled
"""What a TLB replacement policy is. The TLB uses up a set's free ways before it asks."""

from typing import ClassVar

from mypy_extensions import i64, mypyc_attr

from emu.base.rng import Rng


@mypyc_attr(allow_interpreted_subclasses=True)
class TlbPolicy:
    """Way w of set s is slot `s * n_ways + w`.

    The TLB keeps each set in order of filling. A policy that only takes the oldest says so, and
    is then never called.
    """

    summary: ClassVar[str] = ""

    def __init__(self, n_sets: i64, n_ways: i64, rng: Rng) -> None:
        self.n_ways = n_ways
        self.rng = rng
        self.takes_oldest = False
        self.hits_renew = False  # a hit makes an entry its set's newest
        self.wants_hits = True

    def filled(self, set_index: i64, slot: i64) -> None:
        """The slot has a new entry."""

    def hit(self, set_index: i64, slot: i64) -> None:
        """A lookup found its entry in the slot."""

    def victim(self, set_index: i64) -> i64:
        """Name the slot to replace in a full set."""
        raise NotImplementedError
