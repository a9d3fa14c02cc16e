# compiled
"""Generate heap operations from distributions of size and lifetime."""

from math import cos, exp, log, pi, sqrt
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.base.rng import Rng
from emu.traces.operations import ALLOC, FILL, FREE, VISIT, Operations, OperationSource, Slots

MOST: Final = 1 << 40  # that a distribution gives


class Distribution:
    def draw(self, rng: Rng) -> i64:
        """A size or a lifetime, from 0 to MOST."""
        raise NotImplementedError


@final
class UniformRange(Distribution):
    def __init__(self, low: int, high: int) -> None:
        self.low: i64 = low
        self.span: i64 = high - low + 1

    def draw(self, rng: Rng) -> i64:
        return self.low + rng.below(self.span)


@final
class OneOf(Distribution):
    def __init__(self, values: list[int]) -> None:
        self.values = values

    def draw(self, rng: Rng) -> i64:
        return self.values[rng.below(len(self.values))]


@final
class Exponential(Distribution):
    def __init__(self, mean: int) -> None:
        self.mean = float(mean)

    def draw(self, rng: Rng) -> i64:
        return _whole(-self.mean * log(1.0 - rng.fraction()))


@final
class LogNormal(Distribution):
    def __init__(self, median: int, sigma: float) -> None:
        self.median = float(median)
        self.sigma = sigma

    def draw(self, rng: Rng) -> i64:
        normal = sqrt(-2.0 * log(1.0 - rng.fraction())) * cos(2.0 * pi * rng.fraction())
        return _whole(self.median * exp(self.sigma * normal))


def _whole(x: float) -> i64:
    return int(max(1.0, min(x + 0.5, float(MOST))))


@final
class Churn(OperationSource):
    """Time counts allocations: a cell of lifetime n is freed just before the n-th after it."""

    def __init__(
        self,
        count: i64,
        sizes: Distribution,
        lifetimes: Distribution,
        rng: Rng,
        touch: bool,
        reads: i64,
        drain: bool,
    ) -> None:
        self.count = count
        self.sizes = sizes
        self.lifetimes = lifetimes
        self.rng = rng
        self.reader = Rng(rng.bits(), "reads")  # so that reading changes no size or lifetime
        self.touch = touch
        self.reads = reads
        self.drain = drain
        self.time: i64 = 0
        self.slots = Slots()
        self.due = IntMap()  # by time: a slot that dies then
        self.also_due = vec[i64]()  # by slot: another that dies with it
        self.live = vec[i64]()  # the first `n_live` are the slots in use
        self.positions = vec[i64]()  # by slot: where it is among those
        self.n_live: i64 = 0

    def fill(self, batch: Operations) -> bool:
        """One allocation at a time, since a distribution may be an expression about the heap."""
        if self.time == self.count:
            while self.drain and self.n_live > 0:
                self._free(batch, self.live[self.n_live - 1])
            return False
        slot = self.due.get(self.time)
        self.due.remove(self.time)
        while slot != ABSENT:
            self._free(batch, slot)
            slot = self.also_due[slot]
        self._allocate(batch)
        for _ in range(self.reads):
            batch.add(VISIT, self.live[self.reader.below(self.n_live)], 1, 0)
        self.time += 1
        return True

    def _allocate(self, batch: Operations) -> None:
        slot, size = self.slots.take(), self.sizes.draw(self.rng)
        if slot == len(self.live):
            self.live = append(self.live, 0)
            self.positions = append(self.positions, 0)
            self.also_due = append(self.also_due, 0)
        self.live[self.n_live] = slot
        self.positions[slot] = self.n_live
        self.n_live += 1
        death = self.time + max(self.lifetimes.draw(self.rng), 1)
        if death < self.count:
            self.also_due[slot] = self.due.get(death)
            self.due.put(death, slot)
        batch.add(ALLOC, slot, size, 0)
        if self.touch and size > 0:
            batch.add(FILL, slot, size, 0)

    def _free(self, batch: Operations, slot: i64) -> None:
        self.n_live -= 1
        last = self.live[self.n_live]
        self.live[self.positions[slot]] = last
        self.positions[last] = self.positions[slot]
        self.slots.give_back(slot)
        batch.add(FREE, slot, 0, 0)
