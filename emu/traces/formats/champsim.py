# compiled
"""ChampSim's binary records, one for each instruction. It is replayed as fetch, loads, stores.

| 0: address | 8: is a branch | 9: taken | registers | 16: 2 stores | 32: 4 loads |
"""

from typing import ClassVar, Final

from librt.strings import read_u64_le
from mypy_extensions import i64

from emu.base.errors import InputError, Place
from emu.traces.reader import Reader, Replay
from emu.vm.access import BATCH, FETCH, READ, WRITE, Batch

_LOAD_BYTES: Final = 32
_RECORDS_AT_ONCE: Final = BATCH // 2


def has_records(sample: bytes, length: int) -> bool:
    """Whether each record has an address, and flags that are 0 or 1."""
    records = [sample[at : at + length] for at in range(0, len(sample) - length + 1, length)]
    return bool(records) and all(any(each[:8]) and each[8] | each[9] <= 1 for each in records)


class ChampSim(Reader):
    summary: ClassVar[str] = "ChampSim's 64-byte records. Each access is of one byte."
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.length: i64 = 64
        self.stores_at: i64 = 16
        self.loads_at: i64 = 32
        self.n_records: i64 = 0

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return has_records(sample, 64)

    def read(self, batch: Batch) -> bool:
        data = self.file.read(self.length * _RECORDS_AT_ONCE, self.n_records + 1)
        at: i64 = 0
        while at + self.length <= len(data):
            self.n_records += 1
            if data[at + 8] > 1 or data[at + 9] > 1:
                self._bad("has branch flags that are not 0 or 1, as if the format were wrong")
            else:
                self._add(batch, data, at, at + 8, FETCH)
                self._add(batch, data, at + self.loads_at, at + self.loads_at + _LOAD_BYTES, READ)
                self._add(batch, data, at + self.stores_at, at + self.loads_at, WRITE)
            at += self.length
        if at < len(data):
            self.n_records += 1
            self._bad(f"is cut short, at {len(data) - at} of {self.length} bytes")
        return len(data) > 0

    def _add(self, batch: Batch, data: bytes, at: i64, end: i64, kind: i64) -> None:
        """Add an access for each slot in use."""
        while at < end:
            address = read_u64_le(data, at)
            if (address != 0 or kind == FETCH) and kind & self.replay.kinds:
                if address > self.top:
                    raise InputError(self._place(), self.too_wide(address))
                batch.add(address, 1, kind)
            at += 8

    def _bad(self, problem: str) -> None:
        if not self.replay.skip_bad:
            message = f"record {self.n_records} {problem}; give --skip-bad to leave it out"
            raise InputError(self._place(), message)
        self.tally.n_skipped += 1

    def _place(self) -> Place:
        """A record stands for a line."""
        return Place(self.replay.path, self.n_records, 1)
