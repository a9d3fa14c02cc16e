"""Sizes, times and frequencies: what each unit is worth, and how to print one."""

from decimal import Decimal
from fractions import Fraction
from typing import Final, NamedTuple

PLAIN: Final = "number"
SIZE: Final = "size"
TIME: Final = "time"
FREQUENCY: Final = "frequency"

_SIZES: Final = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
_SECONDS: Final = {
    "h": Fraction(3600),
    "min": Fraction(60),
    "s": Fraction(1),
    "ms": Fraction(1, 10**3),
    "us": Fraction(1, 10**6),
    "ns": Fraction(1, 10**9),
}

# By case-folded spelling: the dimension, and the worth in bytes, seconds or hertz.
UNITS: Final[dict[str, tuple[str, Fraction]]] = {
    "b": (SIZE, Fraction(1)),
    **{
        prefix + suffix: (SIZE, Fraction(1024 ** (power + 1)))
        for power, prefix in enumerate("kmgt")
        for suffix in ("", "b", "ib")
    },
    **{name: (TIME, seconds) for name, seconds in _SECONDS.items()},
    "μs": (TIME, _SECONDS["us"]),
    "cycles": (PLAIN, Fraction(1)),
    **{
        name: (FREQUENCY, Fraction(1000**power))
        for power, name in enumerate(("hz", "khz", "mhz", "ghz"))
    },
}


def to_cycles(seconds: Fraction, hz: int) -> int:
    """Round up, so that no wait is shorter than it was written."""
    return -(-seconds.numerator * hz // seconds.denominator)


class Duration(NamedTuple):
    """A time as it was written, in seconds or in cycles, so that it follows `cpu.clock`."""

    amount: Fraction
    in_seconds: bool

    def cycles(self, hz: int) -> int:
        return to_cycles(self.amount, hz) if self.in_seconds else int(self.amount)

    def written(self) -> int | str:
        if not self.in_seconds:
            return int(self.amount)
        for unit, seconds in _SECONDS.items():
            if (self.amount / seconds).denominator == 1:
                return f"{self.amount / seconds}{unit}"
        ns = self.amount / _SECONDS["ns"]
        return f"{Decimal(ns.numerator) / ns.denominator:f}ns"


def format_size(n_bytes: int) -> str:
    """`16 KiB` or `1.5 MiB`."""
    power = min(max(abs(n_bytes).bit_length() - 1, 0) // 10, len(_SIZES) - 1)
    return f"{n_bytes / 1024**power:.1f}".removesuffix(".0") + " " + _SIZES[power]


def format_time(cycles: int, hz: int) -> str:
    """`203 us` or `1.25 s`."""
    seconds = Fraction(cycles, hz)
    unit = next((unit for unit, worth in _SECONDS.items() if seconds >= worth), "ns")
    return f"{float(seconds / _SECONDS[unit]):.4g} {unit}"


def counted(n: int, noun: str) -> str:
    """`1 page` or `1,024 pages`."""
    return f"{n:,} {noun}" + ("" if n == 1 else "s")
