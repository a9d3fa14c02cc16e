# compiled
"""ChampSim's longer records, of the CloudSuite traces. Their address-space numbers are ignored.

| 0: address | 8: is a branch | 9: taken | registers | 24: 4 stores | 56: 4 loads | 88: spaces |
"""

from typing import ClassVar, final

from emu.traces.formats.champsim import ChampSim, has_records
from emu.traces.reader import Replay


@final
class CloudSuite(ChampSim):
    summary: ClassVar[str] = "ChampSim's 96-byte records."

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.length = 96
        self.stores_at = 24
        self.loads_at = 56

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return has_records(sample, "<QBB14x8Q8x")
