# compiled
"""Generated accesses, for the `touch` step."""

from typing import final

from mypy_extensions import i64, u64

from emu.base.rng import Rng
from emu.traces.zipf import ZipfSampler
from emu.vm.access import BATCH, DATAFLOW_SHIFT, READ, WRITE, Batch, Source
from emu.vm.dataflow import DEPENDENT, INDEPENDENT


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
class Zipf(Pattern):
    """The lowest position is the most popular."""

    def __init__(self, n_positions: i64, rng: Rng, skew: float) -> None:
        super().__init__(n_positions, rng)
        self.sampler = ZipfSampler(n_positions, skew)

    def pick(self) -> i64:
        return self.sampler.draw(self.rng) - 1


@final
class HotCold(Pattern):
    """The hot positions are the lowest."""

    def __init__(self, n_positions: i64, rng: Rng, hot_span: float, hot_share: float) -> None:
        super().__init__(n_positions, rng)
        self.n_hot = _share_of(n_positions, hot_span)
        self.hot_share = hot_share

    def pick(self) -> i64:
        if self.n_hot == self.n_positions or self.rng.fraction() < self.hot_share:
            return self.rng.below(self.n_hot)
        return self.n_hot + self.rng.below(self.n_positions - self.n_hot)


@final
class Phases(Pattern):
    """Uniform within a window, which moves to a random place at the start of each phase."""

    def __init__(self, n_positions: i64, rng: Rng, phase_span: float, phase_count: i64) -> None:
        super().__init__(n_positions, rng)
        self.width = _share_of(n_positions, phase_span)
        self.phase_count = phase_count
        self.start: i64 = 0
        self.n_left: i64 = 0

    def pick(self) -> i64:
        if self.n_left == 0:
            self.n_left = self.phase_count
            self.start = self.rng.below(self.n_positions - self.width + 1)
        self.n_left -= 1
        return self.start + self.rng.below(self.width)


def _share_of(n_positions: int, share: float) -> i64:
    return min(max(round(n_positions * share), 1), n_positions)


@final
class Touches(Source):
    """`count` one-byte accesses at `start + stride * position`; a share of them are writes."""

    def __init__(
        self, start: u64, stride: i64, count: i64, writes: float, pattern: Pattern, dependent: bool
    ) -> None:
        self.start = start
        self.stride = stride
        self.remaining = count
        self.writes = writes
        self.pattern = pattern
        self.dataflow: i64 = (DEPENDENT if dependent else INDEPENDENT) << DATAFLOW_SHIFT

    def fill(self, batch: Batch) -> bool:
        n = self.remaining if self.remaining < BATCH else BATCH
        pattern = self.pattern
        for _ in range(n):
            address = self.start + u64(pattern.pick() * self.stride)
            writing = self.writes > 0.0 and pattern.rng.fraction() < self.writes
            batch.add(address, 1, (WRITE if writing else READ) | self.dataflow)
        self.remaining -= n
        return self.remaining > 0
