# compiled
"""Guess where each fetch will be, from the way that the program came."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.intmap import GOLDEN

_INDEX_BITS: Final = 13
_INDEX_MASK: Final = (1 << _INDEX_BITS) - 1
_HISTORY_BITS: Final = 56
_HISTORY_MASK: Final = (1 << _HISTORY_BITS) - 1
_SHORT_SHIFT: Final = 7  # for each branch, so that the short history has the last 8

# An entry is one word:  | tag (16) | 0 (8) | target's low bits (24) | VARIES | confidence (2) |
_SURE: Final = 3
_VARIES: Final = 4  # this branch has gone more than one way
_TARGET_SHIFT: Final = 3
_TARGET_MASK: Final = 0xFFFFFF << _TARGET_SHIFT
_TAG_MASK: Final = 0xFFFF << 35


@final
class BranchPredictor:
    """A small TAGE (Seznec and Michaud, 2006) that predicts targets, so any jump is a branch.

    Three tables know a branch by its address alone, with the last 8 branches, and with the last 56.
    The longest history that has been right before decides. A wrong guess makes an entry in the
    next longer table. A branch that none knows is taken to fall through.
    """

    def __init__(self, is_used: bool) -> None:
        self.entries: Final = vec[i64]([0] * (3 * int(is_used) << _INDEX_BITS))
        self.short: i64 = 0
        self.long: i64 = 0

    def predicts(self, branch: i64, target: i64) -> bool:  # inline, unchecked
        """Guess and then learn. `branch` is where the code before ended: the way to fall."""
        hashed = branch * GOLDEN
        slot, actual = _slot(hashed, 0), target << _TARGET_SHIFT & _TARGET_MASK
        entry, tag = self.entries[slot], hashed & _TAG_MASK
        if entry == tag | actual | _SURE:
            return True
        if entry & _TAG_MASK != tag:
            self.entries[slot] = tag | actual | _SURE
            return target == branch
        self.entries[slot] = _trained(entry, actual) | _VARIES
        short, long = (self.short ^ hashed) * GOLDEN, (self.long ^ hashed) * GOLDEN
        guess = self._consult(short, 1, actual, entry)
        right = self._consult(long, 2, actual, guess) & _TARGET_MASK == actual
        if not right and not self._enter(short, 1, actual):
            self._enter(long, 2, actual)
        # Branches that always go one way say nothing, so they are left out of the history.
        bits = (branch + 3 * target) * GOLDEN >> 56 & 0xFF
        self.short = (self.short << _SHORT_SHIFT ^ bits & 0x7F) & _HISTORY_MASK
        self.long = (self.long << 1 ^ bits) & _HISTORY_MASK
        return right

    def _consult(
        self, hashed: i64, table: i64, actual: i64, guess: i64
    ) -> i64:  # inline, unchecked
        """The table's entry as it was, if it has one that has been right; or else `guess`."""
        entry = self.entries[_slot(hashed, table)]
        if (entry ^ hashed) & _TAG_MASK != 0:
            return guess
        self.entries[_slot(hashed, table)] = _trained(entry, actual)
        return entry if entry & _SURE else guess

    def _enter(self, hashed: i64, table: i64, actual: i64) -> bool:
        """Make an entry, unless the table has one."""
        is_new = (self.entries[_slot(hashed, table)] ^ hashed) & _TAG_MASK != 0
        if is_new:
            self.entries[_slot(hashed, table)] = hashed & _TAG_MASK | actual
        return is_new


def _trained(entry: i64, actual: i64) -> i64:  # inline
    if entry & _TARGET_MASK == actual:
        return entry + i64(entry & _SURE != _SURE)
    if entry & _SURE:
        return entry - 1
    return entry & ~_TARGET_MASK | actual


def _slot(hashed: i64, table: i64) -> i64:  # inline
    return table << _INDEX_BITS | hashed >> 64 - _INDEX_BITS & _INDEX_MASK
