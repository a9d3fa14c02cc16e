# compiled
"""Aging, as Tanenbaum's Modern Operating Systems gives it. Of equals, the first loaded goes."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Integer
from emu.vm.policies._ranked import RankedPolicy
from emu.vm.policy import Residents


@final
class Aging(RankedPolicy):
    """A rank is the counter, under the referenced bit as far as that has been noticed."""

    summary: ClassVar[str] = "Shifts each referenced bit into a counter, and evicts the lowest."
    options: ClassVar[dict[str, Option]] = {
        "interval": Option(Integer(1), 1000, "Accesses between shifts."),
        "bits": Option(Integer(1, 60), 8, "The width of a counter."),
    }

    def __init__(self, residents: Residents, interval: int, bits: int) -> None:
        super().__init__(residents)
        self.wants_touches = False
        self.interval = interval
        self.referenced: i64 = 1 << bits
        self.n_loaded: i64 = 0

    def insert(self, frame: i64) -> None:
        self.n_loaded += 1
        self.add(frame, 0, self.n_loaded)

    def tick(self) -> None:
        ranks = self.ranks
        for frame in self.heap:
            if self.residents.clear_referenced(frame):
                ranks[frame] |= self.referenced
            ranks[frame] >>= 1
        self.reorder()

    def victim(self) -> i64:
        frame = self.heap[0]
        while self.ranks[frame] < self.referenced and self.residents.referenced(frame):
            self.rank(frame, self.ranks[frame] | self.referenced)
            frame = self.heap[0]
        return frame

    def reason(self, frame: i64) -> str:
        return f"lowest counter, {bin(self.ranks[frame] & (self.referenced - 1))}"

    def true_rank(self, frame: i64) -> i64:
        return self.ranks[frame] | self.referenced * i64(self.residents.referenced(frame))

    def describe_frame(self, frame: i64) -> dict[str, int | str]:
        return {"counter": bin(self.ranks[frame] | self.referenced)[3:]}
