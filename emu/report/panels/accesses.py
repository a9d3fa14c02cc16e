# compiled
"""Count the accesses that no table will list, without building their events."""

from typing import final

from mypy_extensions import i64, u64

from emu.base.events import AccessFilter, EventLog
from emu.report.panels.counts import Counts
from emu.report.panels.sample import Sample, Stratum


@final
class SampleFilter(AccessFilter):
    def __init__(self, sample: Sample, counts: Counts) -> None:
        self.sample = sample
        self.counts = counts
        self.accesses: Stratum | None = None  # known from the first access on

    def absorbs(self, log: EventLog, address: u64, cycles: i64) -> bool:
        accesses = self.accesses
        if accesses is None:
            self.accesses = self.sample.kinds.get("access")
            return False
        if accesses.keeps(log.seq) or cycles > self.sample.to_beat:
            return False
        self.sample.count(accesses, log.line, cycles)
        self.counts.count_access(log.clock.now, cycles, log.thread or "", address)
        return True
