# compiled
"""Which of a recording's accesses are made: `skip`, `warmup`, `limit` and `only`."""

from typing import Final, final

from mypy_extensions import i64

from emu.traces.formats.recording import Recording
from emu.traces.reader import Owner
from emu.traces.recordings.decoder import END, FULL
from emu.traces.segments import N_FIRST, transfer
from emu.vm.access import Batch

WARMED: Final = -10  # as an event: the accesses to skip and to warm up with are over

_NOTHING: Final = -11


@final
class MeasuredPart:
    """The counts are of recorded accesses, so that every allocator gets the same stretch.

    If a function is watched, they are of the accesses inside it.
    """

    def __init__(self, reader: Recording) -> None:
        self.reader: Final = reader
        replay = reader.replay
        self.watches = replay.function != ""
        self.made_from: i64 = replay.skip
        self.counted_from: i64 = replay.skip + replay.warmup
        self.held: Final = Batch()  # read past a boundary
        self.held_stop: i64 = _NOTHING
        self.first: list[tuple[Owner, int, int]] = []  # the first few accesses made

    def is_skipping(self) -> bool:
        return self.reader.n_records < self.made_from

    def read(self, batch: Batch, is_inside: bool, drops: bool) -> i64:
        """As the decoder's `read`. With `drops`, the accesses are neither made nor counted."""
        reader, first = self.reader, batch.count
        stop = self._take(batch)
        if drops:
            batch.count = first
        skips = self.is_skipping()
        if is_inside or not self.watches:
            stop = self._count(batch, first, stop)
        if skips:
            batch.count = first
        elif len(self.first) < N_FIRST:
            for i in range(first, min(batch.count, first + N_FIRST - len(self.first))):
                self.first.append((("", ""), int(batch.addresses[i]), int(batch.attributes[i])))
        if stop == END:
            reader.check_length("accesses")
        return stop

    def _take(self, batch: Batch) -> i64:
        stop, held = self.held_stop, self.held
        if stop == _NOTHING:
            return self.reader.decode(batch)
        transfer(held, batch, held.count)
        held.clear()
        self.held_stop = _NOTHING
        return stop

    def _count(self, batch: Batch, first: i64, stop: i64) -> i64:
        """Stop at the next boundary, if these accesses reach it."""
        reader = self.reader
        boundary = reader.last_record
        if reader.n_records < self.made_from:
            boundary = self.made_from
        elif reader.n_records < self.counted_from:
            boundary = self.counted_from
        end = first + boundary - reader.n_records
        if batch.count < end:
            reader.n_records += batch.count - first
            return stop
        batch.position = end
        transfer(batch, self.held, batch.count - end)
        batch.position, batch.count = 0, end
        reader.n_records, self.held_stop = boundary, stop
        if boundary == reader.last_record:
            return END
        return WARMED if boundary == self.counted_from else FULL
