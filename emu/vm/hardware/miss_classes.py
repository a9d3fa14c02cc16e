# compiled
"""Class a cache's misses as compulsory, capacity or conflict (Hill, 1987), or as coherence."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.intmap import ABSENT, IntMap
from emu.base.lru_set import LruSet

_SEEN: Final = 0
_INVALIDATED: Final = 1


@final
class MissClassifier:
    """A miss is a conflict if a fully associative LRU cache of the same size would have hit."""

    def __init__(self, n_lines: i64) -> None:
        self.ideal: Final = LruSet(n_lines)
        self.seen: Final = IntMap()

    def observe(self, line: i64, allocates: bool) -> str:
        """Take in a lookup, and give the class that it has if it missed."""
        before = self.seen.get(line)
        is_held = self.ideal.renew(line)
        if allocates:
            self.seen.put(line, _SEEN)
            if not is_held:
                self.ideal.add(line)
        if before == ABSENT:
            return "compulsory"
        if before == _INVALIDATED:
            return "coherence"
        return "conflict" if is_held else "capacity"

    def invalidated(self, line: i64) -> None:
        self.seen.put(line, _INVALIDATED)
