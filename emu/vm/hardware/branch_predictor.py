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

# An entry is one word:  | tag (16) | low bits of the target (24) | VARIES | confidence (2) |
_SURE: Final = 3
_VARIES: Final = 4  # this branch has gone more than one way
_TARGET_SHIFT: Final = 3
_TARGET_MASK: Final = 0xFFFFFF << _TARGET_SHIFT
_TAG_MASK: Final = 0xFFFF << 27


@final
class BranchPredictor:
    """A small TAGE (Seznec and Michaud, 2006) that predicts targets, so any jump is a branch.

    Three tables know a branch by its address alone, with the last 8 branches, and with the last 56.
    The longest history that has been right before decides. A wrong guess makes an entry in the
    next longer table. A branch that none knows is taken to fall through.
    """

    def __init__(self) -> None:
        self.entries: Final = vec[i64]([0] * (3 << _INDEX_BITS))
        self.short: i64 = 0
        self.long: i64 = 0

    def predicts(self, branch: i64, target: i64) -> bool:
        """Guess and then learn. `branch` is where the code before ended: the way to fall."""
        hashed = branch * GOLDEN
        slot, actual = _slot(hashed, 0), target << _TARGET_SHIFT & _TARGET_MASK
        entry = self.entries[slot]
        if entry == hashed & _TAG_MASK | actual | _SURE:
            return True
        if entry & _TAG_MASK != hashed & _TAG_MASK:
            self.entries[slot] = hashed & _TAG_MASK | actual | _SURE
            return target == branch
        right = self._consult(branch, slot, actual)
        self._remember(branch + 3 * target)
        return right

    def _remember(self, jump: i64) -> None:
        """Branches that always go one way say nothing, so they are left out of the history."""
        bits = jump * GOLDEN >> 40
        self.short = (self.short << _SHORT_SHIFT ^ bits & 0x7F) & _HISTORY_MASK
        self.long = (self.long << 1 ^ bits & 0xFF) & _HISTORY_MASK

    def _consult(self, branch: i64, first: i64, actual: i64) -> bool:
        guess = self._train(first, actual) & _TARGET_MASK
        self.entries[first] |= _VARIES
        vacant: i64 = -1
        new: i64 = 0
        for table in range(1, 3):
            history = self.short if table == 1 else self.long
            hashed = ((history ^ history >> 29) * GOLDEN ^ branch) * GOLDEN
            slot = _slot(hashed, table)
            if self.entries[slot] & _TAG_MASK == hashed & _TAG_MASK:
                entry = self._train(slot, actual)
                if entry & _SURE > 0:
                    guess = entry & _TARGET_MASK
            elif vacant < 0:
                vacant, new = slot, hashed & _TAG_MASK | actual
        if guess != actual and vacant >= 0:
            self.entries[vacant] = new
        return guess == actual

    def _train(self, slot: i64, actual: i64) -> i64:
        """Returns the entry as it was."""
        entry = self.entries[slot]
        if entry & _TARGET_MASK == actual:
            self.entries[slot] = entry + i64(entry & _SURE != _SURE)
        elif entry & _SURE > 0:
            self.entries[slot] = entry - 1
        else:
            self.entries[slot] = entry & ~_TARGET_MASK | actual
        return entry


def _slot(hashed: i64, table: i64) -> i64:
    return table << _INDEX_BITS | hashed >> 64 - _INDEX_BITS & _INDEX_MASK
