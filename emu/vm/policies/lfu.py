# compiled
"""Least frequently used. Of equals, the least recently used goes."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.vm.policies._ranked import RankedPolicy
from emu.vm.policy import Residents


@final
class Lfu(RankedPolicy):
    summary: ClassVar[str] = "Evicts the page with the fewest accesses since it was loaded."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.n_uses: i64 = 0

    def insert(self, frame: i64) -> None:
        self.n_uses += 1
        self.add(frame, 1, self.n_uses)

    def touch(self, frame: i64) -> None:
        self.n_uses += 1
        self.ties[frame] = self.n_uses
        self.rank(frame, self.ranks[frame] + 1)

    def reason(self, frame: i64) -> str:
        return f"fewest accesses, {self.ranks[frame]}"

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        return {"uses": self.ranks[frame]}
