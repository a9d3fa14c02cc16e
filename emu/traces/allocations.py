# compiled
"""What the readers of allocation traces share: turning a trace's names for blocks into slots."""

from typing import ClassVar, Final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.intmap import ABSENT, IntMap
from emu.traces.files import BadLine
from emu.traces.operations import (
    ALLOC,
    FAILED_THEN,
    FREE,
    LINE_SHIFT,
    MAX_REQUEST,
    REALLOC,
    SLOT,
    Slots,
)
from emu.traces.reader import Replay
from emu.traces.text import TextReader
from emu.vm.access import Batch

_NAME_BITS: Final = (1 << 63) - 1


@mypyc_attr(allow_interpreted_subclasses=True)
class AllocationReader(TextReader):
    """A block's `name` is whatever number the trace knows it by, such as its address."""

    allocates: ClassVar[bool] = True
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.slots = Slots()
        self.live = IntMap()  # by name: the slot

    def name(self) -> i64:
        """The number last scanned, as a name."""
        return i64(self.value & _NAME_BITS)

    def request(self) -> i64:
        """The same, as a size."""
        if self.value > MAX_REQUEST:
            return MAX_REQUEST
        return i64(self.value)

    def allocated(self, batch: Batch, name: i64, size: i64) -> None:
        slot = self.slots.take()
        self.live.put(name, slot)
        batch.add(u64(self.line & SLOT) << LINE_SHIFT | u64(slot), size, ALLOC)

    def freed(self, batch: Batch, name: i64) -> bool:
        """False, and no operation, if no live block has that name."""
        slot = self.live.get(name)
        if slot == ABSENT:
            return False
        self.live.remove(name)
        self.slots.give_back(slot)
        batch.add(u64(slot), 0, FREE)
        return True

    def resized(self, batch: Batch, old: i64, new: i64, size: i64) -> None:
        """If no live block has the old name, this is an allocation."""
        slot = self.live.get(old)
        if slot == ABSENT:
            self.allocated(batch, new, size)
            return
        self.live.remove(old)
        self.live.put(new, slot)
        batch.add(u64(slot), size, REALLOC)

    def failed(self, batch: Batch, size: i64) -> None:
        batch.add(0, size, FAILED_THEN)


@mypyc_attr(allow_interpreted_subclasses=True)
class RecordingReader(AllocationReader):
    """For the log of a real program, which may have begun late and been cut off."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.unterminated = False  # the chunk is the file's last line, which had no newline

    def parse_line(self, data: bytes, i: i64, end: i64, batch: Batch) -> None:
        raise NotImplementedError

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        end: i64 = data.find(b"\n", i)
        try:
            self.parse_line(data, i, end, batch)
        except BadLine:
            if not (self.unterminated or self.replay.skip_bad):
                raise
            self.tally.n_skipped += 1
        self.line += 1
        return end + 1

    def released(self, batch: Batch, address: i64) -> None:
        if address != 0 and not self.freed(batch, address):
            self.tally.n_ignored += 1

    def _next_chunk(self) -> bool:
        rest = self.rest
        more = super()._next_chunk()
        self.unterminated = len(rest) > 0 and self.end == len(rest) + 1
        return more
