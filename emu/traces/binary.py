# compiled
"""The base of formats whose records are all of one length."""

from typing import Final

from mypy_extensions import i64, mypyc_attr

from emu.base.errors import InputError, Place
from emu.traces.reader import Reader, Replay
from emu.vm.access import BATCH, Batch

_RECORDS_AT_ONCE: Final = BATCH // 2


@mypyc_attr(allow_interpreted_subclasses=True)
class BinaryReader(Reader):
    """A format sets `length`, and overrides `parse`. In messages, a record stands for a line."""

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.length: i64 = 1
        self.line: i64 = 0

    def parse(self, data: bytes, at: i64, batch: Batch) -> None:
        """Take the record that starts at `data[at]`."""
        raise NotImplementedError

    def read(self, batch: Batch) -> bool:
        n_records = min(self.last_record - self.n_records, i64(_RECORDS_AT_ONCE))
        data = self.file.read(self.length * n_records, self.line + 1)
        at: i64 = 0
        while at + self.length <= len(data):
            self.line += 1
            self.parse(data, at, batch)
            at += self.length
        if at < len(data):
            self.line += 1
            problem = f"is cut short, at {len(data) - at} of {self.length} bytes"
            self.bad(f"{problem}; copy the trace again, or check --format")
        return len(data) > 0

    def bad(self, problem: str) -> None:
        """Refuse the current record, or under `skip_bad` count it."""
        if not self.replay.skip_bad:
            raise self.refusal(f"record {self.line} {problem}")
        self.tally.n_skipped += 1

    def refusal(self, message: str) -> InputError:
        return InputError(Place(self.replay.path, self.line, 1), message)
