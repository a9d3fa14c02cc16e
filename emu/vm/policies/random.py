# compiled
"""Random replacement."""

from typing import ClassVar, final

from librt.vecs import append, pop, vec
from mypy_extensions import i64

from emu.vm.policy import Policy, Residents


@final
class RandomPolicy(Policy):
    summary: ClassVar[str] = "Evicts any page, drawn from the run's seed."

    def __init__(self, residents: Residents) -> None:
        super().__init__(residents)
        self.wants_touches = self.acts = False
        self.frames = vec[i64]()
        self.positions = vec[i64]()  # by frame

    def insert(self, frame: i64) -> None:
        while frame >= len(self.positions):
            self.positions = append(self.positions, 0)
        self.positions[frame] = len(self.frames)
        self.frames = append(self.frames, frame)

    def remove(self, frame: i64) -> None:
        self.frames, last = pop(self.frames)
        if last != frame:
            self.frames[self.positions[frame]] = last
            self.positions[last] = self.positions[frame]

    def replace(self, frame: i64) -> None:
        """The frame keeps its position."""

    def victim(self) -> i64:
        return self.frames[self.residents.rng.below(len(self.frames))]

    def reason(self, frame: i64) -> str:
        return "drawn at random"
