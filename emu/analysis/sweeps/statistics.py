"""A mean over seeds, and its 95% confidence interval by Student's t."""

import math
from collections.abc import Sequence
from functools import cache


def mean(values: Sequence[float]) -> float:
    """Exact where the values agree, so that a count stays an integer."""
    return values[0] if len(set(values)) == 1 else math.fsum(values) / len(values)


def margin(values: Sequence[float]) -> float | None:
    """Half the width of the interval. One value has none."""
    n = len(values)
    if n < 2:
        return None
    centre = mean(values)
    variance = math.fsum((value - centre) ** 2 for value in values) / (n - 1)
    return critical_t(n - 1) * math.sqrt(variance / n)


@cache
def critical_t(degrees: int) -> float:
    low, high = 1.0, 13.0
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if _within(middle, degrees) < 0.95 else (low, middle)
    return low


def _within(t: float, degrees: int) -> float:
    """P(|T| < t), by the finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    angle = math.atan(t / math.sqrt(degrees))
    cosine, odd = math.cos(angle), degrees % 2
    series, term = 0.0, cosine if odd else 1.0
    for power in range(odd, degrees - 1, 2):
        series += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    series *= math.sin(angle)
    return 2 / math.pi * (angle + series) if odd else series
