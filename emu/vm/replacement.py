# compiled
"""Tell the replacement policy, if there is one, what the accesses do."""

from typing import Final, final

from mypy_extensions import i64

from emu.base.clock import END_OF_TIME
from emu.vm.physical.frames import DIRTY, REFERENCED
from emu.vm.policy import Policy, Residents
from emu.vm.tables.ptes import FRAME_SHIFT, WATCHED


@final
class Replacement:
    def __init__(self, residents: Residents) -> None:
        self.residents: Final = residents
        self.frames: Final = residents.frames
        self.policy = Policy(residents)  # it ignores everything
        self.can_evict = False
        self.watched: i64 = 0  # what the policy adds to a pageable page's entries
        self.next_tick: i64 = END_OF_TIME

    def adopt(self, policy: Policy) -> None:
        self.policy = policy
        self.can_evict = True
        self.watched = WATCHED if policy.wants_touches else 0
        if policy.interval > 0:
            self.next_tick = policy.interval

    def use(self, word: i64, kind: i64) -> None:  # inline
        """Note an access through a valid entry."""
        frame = word >> FRAME_SHIFT
        self.frames.bits[frame] |= REFERENCED | kind & DIRTY
        if word & WATCHED:
            self.policy.touch(frame)

    def count_access(self) -> None:  # inline
        self.residents.n_accesses += 1
        if self.residents.n_accesses == self.next_tick:
            self.next_tick += self.policy.interval
            self.policy.tick()
