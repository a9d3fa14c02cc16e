# compiled
"""libCacheSim's oracleGeneral: binary requests for objects. Each is a read of the object's page.

| 0: time (4 bytes) | 4: object id (8) | 12: size (4) | 16: the number of its next request (8) |
"""

import struct
from typing import ClassVar, Final, final

from librt.strings import read_u64_le
from mypy_extensions import i64, u64

from emu.base.intmap import ABSENT, IntMap
from emu.traces.binary import BinaryReader
from emu.traces.reader import Replay
from emu.vm.access import READ, Batch

_LENGTH: Final = 24
_NEVER: Final = (-1, (1 << 63) - 1)
_LOW_63: Final = (1 << 63) - 1


@final
class OracleGeneral(BinaryReader):
    """An id in the lower half of the pages is its own page number.

    Larger ones, such as hashes, are given the pages of the upper half, in order of first use.
    """

    summary: ClassVar[str] = "libCacheSim's 24-byte requests. Each object is one page."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.length = _LENGTH
        self.names_pages = True
        self.shift: u64 = replay.page_shift
        self.half: u64 = (1 << replay.address_bits - replay.page_shift) >> 1
        self.pages = [IntMap(), IntMap()]  # by an id's top bit, and then by the rest
        self.next_page = self.half

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """By the links to next requests, which count from 0 or from 1."""
        if b"\0" not in sample:
            return False
        records = list(struct.iter_unpack("<4xQ4xq", sample[: len(sample) // _LENGTH * _LENGTH]))
        links = [(i, record[1]) for i, record in enumerate(records) if record[1] not in _NEVER]
        near = [(i, link) for i, link in links if link < len(records)]
        if not records or any(not i < link < 1 << 40 for i, link in links):
            return False
        if not near:
            return len(links) < len(records)
        return any(all(records[i][0] == records[n - one][0] for i, n in near) for one in (0, 1))

    def describe(self) -> str:
        return "one page for each object"

    def parse(self, data: bytes, at: i64, batch: Batch) -> None:
        page = read_u64_le(data, at + 4)
        if page >= self.half:
            page = self._page_of(page)
        batch.add(page << self.shift, 1, READ)

    def _page_of(self, name: u64) -> u64:
        pages, key = self.pages[i64(name >> 63)], i64(name & _LOW_63)
        page = pages.get(key)
        if page == ABSENT:
            if self.next_page > self.top >> self.shift:
                raise self.refusal("the objects outnumber the pages; raise mmu.address_bits")
            page = i64(self.next_page)
            pages.put(key, page)
            self.next_page += 1
        return u64(page)
