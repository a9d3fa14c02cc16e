# compiled
"""A recording, as one stream of accesses in the order that they were recorded."""

from typing import ClassVar

from emu.base.errors import InputError, Place
from emu.traces.reader import Reader, Replay
from emu.traces.recordings.container import MAGIC
from emu.traces.recordings.decoder import END, FULL, Decoder
from emu.traces.recordings.records import MAP
from emu.vm.access import Batch


class Recording(Reader):
    summary: ClassVar[str] = "What `emu record` writes: a whole run of a real program."
    has_dependences: ClassVar[bool] = True
    needs_page_size: ClassVar[bool] = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.decoder = Decoder(self.file)

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return sample.startswith(MAGIC)

    def read(self, batch: Batch) -> bool:
        while True:
            stop = self.decoder.read(batch)
            if stop in (FULL, END):
                return stop == FULL
            last = int(self.decoder.fields[0] + self.decoder.fields[1] - 1)
            if stop == MAP and last > int(self.top):
                raise InputError(Place(self.replay.path), self.too_wide(last))
