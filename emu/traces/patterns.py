# compiled
"""Generated accesses, for the `touch` step."""

from typing import final

from mypy_extensions import i64, u64

from emu.base.rng import Rng
from emu.vm.backlog import BATCH, READ, WRITE, Batch, Source


class Pattern:
    """Picks among the positions `0, 1, ..., n_positions - 1`."""

    def __init__(self, n_positions: i64, rng: Rng) -> None:
        self.n_positions = n_positions
        self.rng = rng

    def pick(self) -> i64:
        raise NotImplementedError


@final
class Sequential(Pattern):
    def __init__(self, n_positions: i64, rng: Rng) -> None:
        super().__init__(n_positions, rng)
        self.next: i64 = 0

    def pick(self) -> i64:
        position = self.next
        self.next = position + 1 if position + 1 < self.n_positions else 0
        return position


@final
class Uniform(Pattern):
    def pick(self) -> i64:
        return self.rng.below(self.n_positions)


@final
class Touches(Source):
    """`count` one-byte accesses at `start + stride * position`; a share of them are writes."""

    def __init__(
        self, start: u64, stride: i64, count: i64, writes: float, pattern: Pattern
    ) -> None:
        self.start = start
        self.stride = stride
        self.remaining = count
        self.writes = writes
        self.pattern = pattern

    def fill(self, batch: Batch) -> bool:
        n = self.remaining if self.remaining < BATCH else BATCH
        pattern = self.pattern
        for _ in range(n):
            address = self.start + u64(pattern.pick() * self.stride)
            writing = self.writes > 0.0 and pattern.rng.fraction() < self.writes
            batch.add(address, 1, WRITE if writing else READ)
        self.remaining -= n
        return self.remaining > 0
