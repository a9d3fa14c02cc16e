# compiled
"""The work that a thread still owes.

A step takes effect at once, and leaves its cost here: cycles, then accesses. The thread pays them
off before its next step, and may be preempted or wait for a page at any point along the way.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.clock import N_PARTS, Clock
from emu.base.host import poll
from emu.vm.access import WRITE, Batch, Source


@final
class Progress:
    """How far the current access has got, since it may stop midway to wait for a page."""

    def __init__(self) -> None:
        self.waiting = False
        self.page: i64 = 0  # that it waits for
        # The rest is for its event.
        self.started_at: i64 = 0
        self.counters_at_start: Final = vec[i64]([0] * N_PARTS)
        self.physical: i64 = 0  # the address of its first byte, or -1
        self.order: i64 = 0  # of that byte's page
        self.walks: list[dict[str, object]] = []
        self.served_by = ""  # the level of the hierarchy that had its bytes
        self.latency: i64 = 0
        self.miss_seq: i64 = 0
        self.fault_seq: i64 = 0

    def cause(self) -> i64:
        return self.fault_seq or self.miss_seq


@final
class Backlog:
    def __init__(self) -> None:
        self.pending = False  # anything at all is owed
        self.cycles: Final = vec[i64]([0] * N_PARTS)
        self.total_cycles: i64 = 0
        self.first_part: i64 = N_PARTS  # none before it is owed
        self.batch: Final = Batch()
        self.source: Source | None = None
        self.progress: Final = Progress()
        self.stalled_until: i64 = 0  # when the page that the current access needs will be in

    def owe(self, part: i64, cycles: i64) -> None:  # inline
        """Add cycles that can be interrupted anywhere."""
        self.cycles[part] += cycles
        self.total_cycles += cycles
        self.pending = True
        if part < self.first_part:
            self.first_part = part

    def access(self, address: int, size: i64, kind: i64) -> None:  # inline
        self.batch.add(address, size, kind)
        self.pending = True

    def write(self, address: int, size: i64) -> None:
        self.access(address, size, WRITE)

    def stream(self, source: Source) -> None:
        self.source = source
        self.pending = True

    def pay_cycles(self, clock: Clock) -> None:  # inline
        part = self.first_part
        while self.total_cycles > 0 and clock.now < clock.horizon:
            if self.cycles[part] > 0:
                paid = clock.spend_some(part, self.cycles[part])
                self.cycles[part] -= paid
                self.total_cycles -= paid
            part += 1
        if self.total_cycles == 0:
            self.first_part = N_PARTS

    def refill(self) -> bool:
        """With the batch used up, draw on the stream. False if no access is left."""
        self.batch.clear()
        while self.source is not None and self.batch.count == 0:
            poll()
            if not self.source.fill(self.batch):
                self._close_source()
        self.batch.check()
        return self.batch.count > 0

    def cancel(self) -> None:
        self._close_source()
        self.batch.clear()
        for part in range(N_PARTS):
            self.cycles[part] = 0
        self.total_cycles = 0
        self.stalled_until = 0
        self.progress.waiting = False
        self.pending = False

    def _close_source(self) -> None:
        if self.source is not None:
            self.source.close()
        self.source = None
