# compiled
"""Seeded random streams. Each component has its own, so a new one cannot shift another's."""

from hashlib import blake2b
from typing import Final, final

from mypy_extensions import i64, u64

_MASK: Final = 0xFFFFFFFFFFFFFFFF


@final
class Rng:
    """SplitMix64 (Steele, Lea and Flood, 2014): the same numbers on every host and version."""

    def __init__(self, seed: int, component: str) -> None:
        digest = blake2b(f"{seed}/{component}".encode(), digest_size=8).digest()
        self.state: u64 = int.from_bytes(digest, "little")

    def bits(self) -> i64:
        """62 random bits."""
        x: u64 = (self.state + 0x9E3779B97F4A7C15) & _MASK
        self.state = x
        x = ((x ^ (x >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
        x = ((x ^ (x >> 27)) * 0x94D049BB133111EB) & _MASK
        return i64((x ^ (x >> 31)) >> 2)

    def below(self, n: i64) -> i64:
        return self.bits() % n

    def fraction(self) -> float:
        """From 0 up to, and not including, 1."""
        return float(self.bits() >> 9) / 9007199254740992.0

    def between(self, low: int, high: int) -> int:
        """From `low` to `high`, both included, however far apart."""
        span = high - low + 1
        drawn: int = self.bits()
        if span >> 32:
            for _ in range(2):
                drawn = drawn << 62 | int(self.bits())
        return low + drawn % span
