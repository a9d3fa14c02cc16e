# compiled
"""A recording, as one stream of accesses in the order that they were recorded.

That is all that `emu curve` needs. A replay uses the decoder's events too.
"""

import shlex
from typing import ClassVar

from mypy_extensions import i64

from emu.base.errors import InputError, Place, unknown
from emu.traces.reader import Reader, Replay
from emu.traces.recordings.container import MAGIC
from emu.traces.recordings.decoder import END, FULL, Decoder
from emu.traces.recordings.records import FORK, MAP, PROGRAM, SWITCH
from emu.vm.access import Batch


class Recording(Reader):
    summary: ClassVar[str] = "What `emu record` writes: a whole run of a real program."
    has_dependences: ClassVar[bool] = True
    needs_page_size: ClassVar[bool] = False
    takes: ClassVar[tuple[str, ...]] = ("function",)

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        self.has_owners = True
        try:
            self.decoder = Decoder(self.file, replay.function)
        except InputError:
            self.close()
            raise

    @staticmethod
    def recognises(sample: bytes) -> bool:
        return sample.startswith(MAGIC)

    def command(self) -> list[str]:
        return self.decoder.frames.command

    def describe(self) -> str:
        within = f", within {self.replay.function}" if self.replay.function else ""
        return f"a run of `{shlex.join(self.command())[:200]}`{within}"

    def decode(self, batch: Batch) -> i64:
        """As the decoder's `read`, with just the kinds of access that the replay wants."""
        first = batch.count
        stop = self.decoder.read(batch)
        self.gave_any = self.gave_any or batch.count > first
        self.select(batch, first)
        if stop == END and self.replay.function and not self.decoder.has_entered:
            functions = self.decoder.thread.process.code.symbols.function_names()
            advice = "the program never called it, or it was inlined or stripped"
            raise InputError(
                Place("--function"), unknown("function", self.replay.function, functions, advice)
            )
        return stop

    def read(self, batch: Batch) -> bool:
        decoder, start = self.decoder, batch.count
        while True:
            first, thread = batch.count, decoder.thread
            is_wanted = not self.replay.function or thread.is_inside()
            stop = self.decode(batch)
            if not is_wanted:
                batch.count = first
            if batch.count > start:
                self.owner = (str(thread.process.pid), "")
            last = int(decoder.fields[0] + decoder.fields[1] - 1) if stop == MAP else 0
            if last > int(self.top):
                raise InputError(Place(self.replay.path), self.too_wide(last))
            if stop == END or (batch.count > start and stop in (FULL, SWITCH, FORK, PROGRAM)):
                return stop != END
