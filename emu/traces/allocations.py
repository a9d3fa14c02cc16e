# compiled
"""What the readers of allocation traces share: turning a trace's names for blocks into slots."""

from typing import ClassVar, Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.intmap import ABSENT, IntMap
from emu.traces.files import BadLine
from emu.traces.operations import (
    ALLOC,
    FAILED_THEN,
    FREE,
    MAX_REQUEST,
    REALLOC,
    Operations,
    OperationSource,
    Slots,
)
from emu.traces.reader import Replay
from emu.traces.text import TextReader
from emu.vm.access import BATCH, Batch

MAX_NAME: Final = (1 << 63) - 1


@mypyc_attr(allow_interpreted_subclasses=True)
class AllocationReader(TextReader):
    """A format overrides `parse_operation`.

    A block's `name` is whatever number the trace knows it by, such as its address.
    """

    allocates: ClassVar[bool] = True
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.slots = Slots()
        self.live = IntMap()  # by name: the slot
        self.operations = Operations()  # the batch that is being filled
        self.n_to_skip: i64 = replay.skip

    def describe(self) -> str:
        return "allocations only, so its TLB and fault figures are the allocator's own"

    def parse_operation(self, data: bytes, i: i64) -> i64:
        """Take the record that starts at `data[i]`, and return where it ends."""
        raise NotImplementedError

    def parse(self, data: bytes, i: i64, batch: Batch) -> i64:
        return self.parse_operation(data, i)

    def read_operations(self, batch: Operations) -> bool:
        """As `OperationSource.fill`. After `skip`, one may name a slot that was never filled."""
        self.operations = batch
        if self.position == self.end and not self.next_chunk():
            self.finish()
            self.gave_any = self.n_records > 0
            self.check_length("operations")
            return False
        data, i, no_accesses = self.data, self.position, Batch()
        while batch.count < BATCH and i < self.end and self.n_records < self.last_record:
            i = self.parse_any(data, i, no_accesses)
        self.position = i
        return self.n_records < self.last_record

    def finish(self) -> None:
        """The file has ended."""

    def name(self) -> i64:
        """The number last scanned, as a name."""
        return i64(self.value & MAX_NAME)

    def request(self) -> i64:
        """The same, as a size."""
        if self.value > MAX_REQUEST:
            return MAX_REQUEST
        return i64(self.value)

    def allocated(self, name: i64, size: i64) -> None:
        slot = self.slots.take()
        self.live.put(name, slot)
        self._add(ALLOC, slot, size)

    def detach(self, name: i64) -> i64:
        """Take a name from its block, and give the block's slot: ABSENT if there is none."""
        slot = self.live.get(name)
        self.live.remove(name)
        return slot

    def freed(self, slot: i64) -> bool:
        """False, and no operation, if the slot is ABSENT."""
        if slot == ABSENT:
            return False
        self.slots.give_back(slot)
        self._add(FREE, slot, 0)
        return True

    def resized(self, slot: i64, name: i64, size: i64) -> None:
        """If the slot is ABSENT, this is an allocation."""
        if slot == ABSENT:
            self.allocated(name, size)
            return
        self.live.put(name, slot)
        self._add(REALLOC, slot, size)

    def failed(self, size: i64) -> None:
        self._add(FAILED_THEN, 0, size)

    def _add(self, kind: i64, slot: i64, size: i64) -> None:
        self.n_records += 1
        if self.n_to_skip < self.n_records <= self.last_record:
            self.operations.add(kind, slot, size, self.line)


@final
class TraceOperations(OperationSource):
    def __init__(self, reader: AllocationReader) -> None:
        self.reader: Final = reader

    def fill(self, batch: Operations) -> bool:
        return self.reader.read_operations(batch)

    def close(self) -> None:
        self.reader.close()


@mypyc_attr(allow_interpreted_subclasses=True)
class LogReader(AllocationReader):
    """For the log of a real program, which may have begun late and been cut off."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.unterminated = False  # the chunk is the file's last line, which had no newline

    def parse_line(self, data: bytes, i: i64, end: i64) -> None:
        raise NotImplementedError

    def parse_operation(self, data: bytes, i: i64) -> i64:
        end: i64 = data.find(b"\n", i)
        try:
            self.parse_line(data, i, end)
        except BadLine:
            if not (self.unterminated or self.replay.skip_bad):
                raise
            self.tally.n_skipped += 1
        self.line += 1
        return end + 1

    def released(self, address: i64) -> None:
        if address != 0 and not self.freed(self.detach(address)):
            self.tally.n_ignored += 1

    def next_chunk(self) -> bool:
        rest = self.rest
        more = super().next_chunk()
        self.unterminated = len(rest) > 0 and self.end == len(rest) + 1
        return more
