# compiled
"""ChampSim's binary records, one for each instruction. It is replayed as fetch, loads, stores.

| 0: address | 8: is a branch | 9: taken | registers | 16: 2 stores | 32: 4 loads |
"""

import struct
from itertools import pairwise
from typing import ClassVar, Final

from librt.strings import read_u64_le
from mypy_extensions import i64, u64

from emu.traces.binary import BinaryReader
from emu.traces.reader import ONE_INSTRUCTION, Replay
from emu.vm.access import FETCH, READ, WRITE, Batch

_LOAD_BYTES: Final = 32
_NEAR: Final = 4096  # bytes


def has_records(sample: bytes, layout: str) -> bool:
    """Whether it looks like a program: flags of 0 or 1, few jumps, and few slots in use.

    `layout` unpacks a record's address, its two flags, and its slots.
    """
    whole = len(sample) - len(sample) % struct.calcsize(layout)
    records = list(struct.iter_unpack(layout, sample[:whole]))
    if not records or not all(each[0] and each[1] | each[2] <= 1 for each in records):
        return False
    slots = [slot for each in records for slot in each[3:]]
    n_jumps = sum([abs(new[0] - old[0]) > _NEAR for old, new in pairwise(records)])
    return 2 * n_jumps < len(records) and 2 * slots.count(0) >= len(slots)


class ChampSim(BinaryReader):
    summary: ClassVar[str] = "ChampSim's 64-byte records. Each access is of one byte."
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.length = 64
        self.stores_at: i64 = 16
        self.loads_at: i64 = 32

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return has_records(sample, "<QBB6x6Q")

    def parse(self, data: bytes, at: i64, batch: Batch) -> None:
        if data[at + 8] > 1 or data[at + 9] > 1:
            self.bad("has branch flags that are not 0 or 1, so the format may be another")
            return
        batch.has_pcs = True
        pc, loads = self.narrowed(read_u64_le(data, at)), at + self.loads_at
        self._add(batch, pc, FETCH | ONE_INSTRUCTION, pc)
        self._add_slots(batch, data, loads, loads + _LOAD_BYTES, READ, pc)
        self._add_slots(batch, data, at + self.stores_at, loads, WRITE, pc)

    def _add_slots(self, batch: Batch, data: bytes, at: i64, end: i64, kind: i64, pc: u64) -> None:
        while at < end:
            address = read_u64_le(data, at)
            if address != 0:
                self._add(batch, self.narrowed(address), kind, pc)
            at += 8

    def _add(self, batch: Batch, address: u64, kind: i64, pc: u64) -> None:
        if address > self.top and kind & self.replay.kinds:
            raise self.refusal(self.too_wide(address))
        batch.add(address, 1, kind)
        batch.pcs[batch.count - 1] = pc
