# compiled
"""Cut a trace where its thread changes, and where its warm-up ends."""

from typing import Final, final

from mypy_extensions import i64

from emu.traces.reader import Owner, Reader
from emu.vm.access import Batch, Source

N_FIRST: Final = 8


@final
class Segments(Source):
    """`advance` turns to the next segment, and `fill` then gives that segment's accesses.

    `close` does nothing, since a backlog closes its stream at the end of each segment.
    """

    def __init__(self, source: Source, warmup: i64) -> None:
        self.source: Final = source
        self.held: Final = Batch()  # read, and not yet given
        self.more = True
        self.owner: Owner = ("", "")  # of the segment
        self.held_owner: Owner = ("", "")
        self.warming = warmup > 0  # the segment is part of the warm-up
        self.n_to_warm = warmup
        self.first: list[tuple[Owner, int, int]] = []  # owner, address and attributes

    def advance(self) -> bool:
        """False at the end of the trace."""
        if not self._holds_any():
            return False
        self.owner = self.held_owner
        self.warming = self.n_to_warm > 0
        return True

    def fill(self, batch: Batch) -> bool:
        if not self._holds_any() or self.held_owner != self.owner:
            return False
        n = self.held.count - self.held.position
        if self.warming:
            n = min(n, self.n_to_warm)
            self.n_to_warm -= n
        transfer(self.held, batch, n, n > N_FIRST)
        return self.n_to_warm > 0 or not self.warming

    def stop(self) -> None:
        """Close the trace, and give no more."""
        self.source.close()
        self.held.clear()
        self.more = False

    def _holds_any(self) -> bool:
        held, source = self.held, self.source
        while held.position == held.count and self.more:
            held.clear()
            self.more = source.fill(held)
            if isinstance(source, Reader) and source.has_owners:
                self.held_owner = source.owner
            for i in range(min(held.count, N_FIRST - len(self.first))):
                self.first.append((self.held_owner, held.addresses[i], held.attributes[i]))
        return held.position < held.count


def transfer(source: Batch, target: Batch, n: i64, may_trade: bool = False) -> None:
    """Add the source's next `n` accesses to the target. Speed: it `may_trade` their vectors."""
    target.has_pcs, target.operations = source.has_pcs, source.operations
    if may_trade and target.count == 0 and n == source.count:
        target.addresses, source.addresses = source.addresses, target.addresses
        target.attributes, source.attributes = source.attributes, target.attributes
        target.pcs, source.pcs = source.pcs, target.pcs
    else:
        target.make_room(target.count + n)
        for i in range(n):
            target.addresses[target.count + i] = source.addresses[source.position + i]
            target.attributes[target.count + i] = source.attributes[source.position + i]
            target.pcs[target.count + i] = source.pcs[source.position + i]
    target.count += n
    source.position += n
