# compiled
"""The sets of a cache: which lines it holds, and which of them goes next."""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.vm.tlb_policy import TlbPolicy

# A slot holds one word:  | line number | UNUSED | DIRTY |
DIRTY: Final = 1
UNUSED: Final = 2  # it was prefetched, and no access has used it yet
LINE_SHIFT: Final = 2
EMPTY: Final = -4
NOT_HELD: Final = -1


@final
class CacheSets:
    """A line is an address over the line size. It goes to set `line % n_sets`.

    Under a policy that takes the oldest, a set is kept newest first, so that a search is short.
    Under any other, a line stays in the slot that the policy chose.
    """

    def __init__(self, n_sets: i64, n_ways: i64, policy: TlbPolicy, line_mask: i64) -> None:
        """`line_mask` leaves out of a line the address space, which has no say in its set."""
        self.line_mask = line_mask
        self.n_sets = n_sets
        self.n_ways = n_ways
        self.set_mask: i64 = n_sets - 1 if n_sets & (n_sets - 1) == 0 else -1
        self.policy: Final = policy
        self.words: Final = vec[i64]([EMPTY] * (n_sets * n_ways))

    def set_of(self, line: i64) -> i64:
        if self.set_mask >= 0:
            return line & self.set_mask
        return (line & self.line_mask) % self.n_sets

    def find(self, line: i64) -> i64:
        """The line's slot, or NOT_HELD."""
        slot = self.set_of(line) * self.n_ways
        end = slot + self.n_ways
        while slot < end:
            if self.words[slot] >> LINE_SHIFT == line:
                return slot
            slot += 1
        return NOT_HELD

    def use(self, line: i64, dirties: i64) -> i64:
        """Look a line up for an access, a write if `dirties` is 1. Gives its word as it was."""
        slot = self.find(line)
        if slot == NOT_HELD:
            return EMPTY
        word = self.words[slot]
        self.words[slot] = word & ~UNUSED | dirties
        if self.policy.hits_renew:
            self._to_front(self.set_of(line) * self.n_ways, slot, self.words[slot])
        elif self.policy.wants_hits:
            self.policy.hit(self.set_of(line), slot)
        return word

    def renew(self, line: i64, writes: i64) -> bool:
        """`use`, but only if that would change no flag. The policy must not want hits."""
        first = slot = self.set_of(line) * self.n_ways
        wanted, end = line << LINE_SHIFT | DIRTY, first + self.n_ways
        while slot < end:
            if self.words[slot] | DIRTY - writes == wanted:
                if self.policy.hits_renew:
                    self._to_front(first, slot, self.words[slot])
                return True
            slot += 1
        return False

    def insert(self, line: i64, flags: i64) -> i64:
        """Take in a line that is not held, and return the word that it replaced."""
        set_index = self.set_of(line)
        first = set_index * self.n_ways
        slot = first + self.n_ways - 1
        if self.policy.takes_oldest:
            replaced = self.words[slot]
            self._to_front(first, slot, line << LINE_SHIFT | flags)
            return replaced
        end, slot = slot + 1, first
        while slot < end and self.words[slot] != EMPTY:
            slot += 1
        if slot == end:
            slot = self.policy.victim(set_index)
        self.policy.filled(set_index, slot)
        replaced = self.words[slot]
        self.words[slot] = line << LINE_SHIFT | flags
        return replaced

    def push_back(self, set_index: i64, n: i64) -> None:
        """Drop a set's `n` oldest slots, and make as many empty ones its newest."""
        first = set_index * self.n_ways
        for slot in range(first + self.n_ways - 1, first - 1, -1):
            self.words[slot] = self.words[slot - n] if slot - n >= first else EMPTY

    def remove(self, slot: i64) -> None:
        if self.policy.takes_oldest:
            while (slot + 1) % self.n_ways != 0:
                self.words[slot] = self.words[slot + 1]
                slot += 1
        self.words[slot] = EMPTY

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

    def clear(self) -> None:
        for slot in range(len(self.words)):
            self.words[slot] = EMPTY

    def _to_front(self, first: i64, slot: i64, word: i64) -> None:
        while slot > first:
            self.words[slot] = self.words[slot - 1]
            slot -= 1
        self.words[first] = word
