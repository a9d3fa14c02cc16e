# compiled
"""The free cells as they were at a past moment, at a constant cost for each change since."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64

from emu.base.intmap import IntMap

_SLACK: Final = 1 << 16


@final
class Holes:
    """An allocator reports each free cell that it makes or uses up, by its length.

    Most peaks are soon beaten, so the free cells are not walked at each. Instead the changes since
    the latest are kept, and undone when there are enough of them to pay for one walk.
    """

    def __init__(self) -> None:
        self.reported = False  # the allocator does report
        self.count: i64 = 0
        self.changes = vec[i64]([0] * 64)  # a length, negated if the cell went
        self.n_changes: i64 = -1  # negative if no moment is remembered
        self.overdue = False  # it is time to `recall`

    def add(self, length: i64) -> None:  # inline
        self.count += 1
        if self.n_changes >= 0:
            self._note(length)

    def remove(self, length: i64) -> None:  # inline
        self.count -= 1
        if self.n_changes >= 0:
            self._note(-length)

    def remember(self) -> None:
        self.n_changes = 0
        self.overdue = False

    def recall(self, lengths: list[int]) -> list[int]:
        """Given the lengths now, those at the moment remembered, which is then forgotten."""
        net = IntMap()  # by length: how many more there were then, plus `bias`
        bias = self.n_changes + 1
        for i in range(self.n_changes):
            change = self.changes[i]
            length = change
            step: i64 = -1
            if change < 0:
                length, step = -change, 1
            held = net.get(length)
            if held < 0:
                held = bias
            if held + step == bias:
                net.remove(length)
            else:
                net.put(length, held + step)
        then: list[int] = []
        for now in lengths:
            held = net.get(now)
            if 0 <= held < bias:
                net.put(now, held + 1)
            else:
                then.append(now)
        for gone in net.keys_in(0, 1 << 32):
            then += [gone] * int(net.get(gone) - bias)
        self.n_changes = -1
        self.overdue = False
        return then

    def _note(self, change: i64) -> None:
        n = self.n_changes
        if n == len(self.changes):
            self.changes = extend(self.changes, self.changes[:])
        self.changes[n] = change
        self.n_changes = n + 1
        if n > _SLACK + 4 * self.count:
            self.overdue = True
