# compiled
"""The sets of a cache: which lines it holds, and which of them goes next."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from emu.vm.tlb_policy import TlbPolicy

# A slot holds one word:  | line number | UNUSED | DIRTY |
DIRTY: Final = 1
UNUSED: Final = 2  # it was prefetched, and no access has used it yet
LINE_SHIFT: Final = 2
EMPTY: Final = -4
NOT_HELD: Final = -1

_HINT_MASK: Final = 0x3FFF
_SLOT_MASK: Final = 0x7FFFFFFF  # shows the compiler that a hint is never NOT_HELD


@final
class CacheSets:
    """A line is an address over the line size. It goes to set `line % n_sets`.

    A slot is stamped when it is filled, and when it is hit if the policy says that hits renew.
    A hint says where a line was last found, so that most hits need no search.
    """

    def __init__(self, n_sets: i64, n_ways: i64, policy: TlbPolicy, line_mask: i64) -> None:
        """`line_mask` leaves out of a line the address space, which has no say in its set."""
        self.line_mask = line_mask
        self.n_sets = n_sets
        self.n_ways = n_ways
        self.way_bits: i64 = int(n_ways - 1).bit_length()
        self.set_mask: i64 = n_sets - 1 if n_sets & (n_sets - 1) == 0 else -1
        self.policy: Final = policy
        self.words: Final = vec[i64]([EMPTY] * (n_sets * n_ways))
        self.stamps: Final = vec[i64]([0] * (n_sets * n_ways))
        # Speed: every hit stamps these, which are the stamps themselves only if hits renew.
        self.used: Final = self.stamps if policy.hits_renew else self.stamps[:]
        self.time: i64 = 0  # the latest stamp
        self.hints: Final = vec[i32]([0] * (_HINT_MASK + 1))

    def set_of(self, line: i64) -> i64:  # inline
        if self.set_mask >= 0:
            return line & self.set_mask
        return (line & self.line_mask) % self.n_sets

    def find(self, line: i64) -> i64:  # inline, unchecked
        """The line's slot, or NOT_HELD."""
        words = self.words
        first = self.set_of(line) * self.n_ways
        found: i64 = NOT_HELD
        for slot in range(first, first + self.n_ways):
            if words[slot] >> LINE_SHIFT == line:
                found = slot
        return found

    def use(self, line: i64, dirties: i64) -> i64:  # inline, unchecked
        """Look a line up for an access, a write if `dirties` is 1. Gives its word as it was."""
        slot = i64(self.hints[line & _HINT_MASK])
        if self.words[slot] >> LINE_SHIFT != line:
            slot = self.find(line)
            if slot == NOT_HELD:
                return EMPTY
            self.hints[line & _HINT_MASK] = i32(slot)
        word = self.words[slot]
        self.words[slot] = word & ~UNUSED | dirties
        self.used[slot] = self.time = self.time + 1
        if self.policy.wants_hits and not self.policy.hits_renew:
            self.policy.hit(self.set_of(line), slot)
        return word

    def renew(self, line: i64, writes: i64) -> bool:  # inline, unchecked
        """`use`, if that is a plain hit. The policy must not want hits."""
        slot = plain_hit(self.hints, self.words, line, writes)
        if slot != NOT_HELD:
            self.used[slot] = self.time = self.time + 1
        return slot != NOT_HELD

    def insert(self, line: i64, flags: i64) -> i64:  # inline
        """Take in a line that is not held, and return the word that it replaced."""
        set_index = self.set_of(line)
        slot = self._oldest(set_index)
        if not self.policy.takes_oldest:
            if self.words[slot] != EMPTY:
                slot = self.policy.victim(set_index)
            self.policy.filled(set_index, slot)
        self.hints[line & _HINT_MASK] = i32(slot)
        return self._replace(slot, line << LINE_SHIFT | flags)

    def push_out(self, set_index: i64) -> i64:
        """Give a set's oldest slot to a line that nobody here will use. Returns its word."""
        return self._replace(self._oldest(set_index), EMPTY)

    def remove(self, slot: i64) -> None:
        self.words[slot], self.stamps[slot] = EMPTY, 0

    def is_dirty(self, slot: i64) -> bool:
        return self.words[slot] & DIRTY != 0

    def set_dirty(self, slot: i64, dirty: i64) -> None:
        self.words[slot] = self.words[slot] & ~DIRTY | dirty

    def lines(self) -> list[tuple[int, int, bool]]:
        """The slot, number and dirty bit of each line held."""
        words = self.words
        return [
            (i, words[i] >> LINE_SHIFT, words[i] & DIRTY != 0)
            for i in range(len(words))
            if words[i] >= 0
        ]

    def _oldest(self, set_index: i64) -> i64:  # inline, unchecked
        """Speed: a stamp and its way are compared as one number, with no branch to mispredict."""
        stamps = self.stamps
        first, shift = set_index * self.n_ways, self.way_bits & 63
        least = stamps[first] << shift
        for way in range(1, self.n_ways):
            least = min(least, stamps[first + way] << shift | way)
        return first + (least & (1 << shift) - 1)

    def _replace(self, slot: i64, word: i64) -> i64:  # inline, unchecked
        replaced = self.words[slot]
        self.words[slot] = word
        self.stamps[slot] = self.time = self.time + 1
        return replaced


def plain_hit(hints: vec[i32], words: vec[i64], line: i64, writes: i64) -> i64:  # inline, unchecked
    """The line's slot, if its hint is right and using it would change no flag; or else NOT_HELD."""
    slot = i64(hints[line & _HINT_MASK]) & _SLOT_MASK
    if words[slot] | DIRTY - writes != line << LINE_SHIFT | DIRTY:
        return NOT_HELD
    return slot
