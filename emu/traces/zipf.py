# compiled
"""Draw from a Zipf distribution of any size in constant time and memory."""

import math
from typing import final

from mypy_extensions import i64

from emu.base.rng import Rng


@final
class ZipfSampler:
    """Rejection-inversion (Hörmann and Derflinger, 1996). Rank k has weight k ** -skew.

    It draws a point under the curve x ** -skew, and keeps it if it lies in the part of rank k's
    strip, from k - 1/2 to k + 1/2, whose area is k's weight.
    """

    def __init__(self, n_ranks: i64, skew: float) -> None:
        self.n_ranks = n_ranks
        self.skew = skew
        self.low = _area(1.5, skew) - 1.0
        self.range = _area(float(n_ranks) + 0.5, skew) - self.low

    def draw(self, rng: Rng) -> i64:
        """A rank, from 1."""
        while True:
            area = self.low + rng.fraction() * self.range
            rank = min(max(i64(_inverse(area, self.skew) + 0.5), 1), self.n_ranks)
            k = float(rank)
            if area >= _area(k + 0.5, self.skew) - math.pow(k, -self.skew):
                return rank


def _area(x: float, skew: float) -> float:
    """Under the curve, from 1 to x."""
    power = 1.0 - skew
    return math.log(x) if abs(power) < 1e-6 else (math.pow(x, power) - 1.0) / power


def _inverse(area: float, skew: float) -> float:
    power = 1.0 - skew
    if abs(power) < 1e-6:
        return math.exp(area)
    return min(math.pow(max(1.0 + area * power, 1e-200), 1.0 / power), 2e18)
