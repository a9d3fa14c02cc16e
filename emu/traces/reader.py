# compiled
"""What a trace reader is."""

from typing import ClassVar, Final, final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.errors import InputError, Place
from emu.base.plugins import Family
from emu.traces.files import TraceFile
from emu.vm.access import ALL_RIGHTS, FETCH, READ, SIZE_SHIFT, WRITE, Batch, Source

FORMATS: Final = Family("trace format", "emu.traces.formats", "emu.traces.reader:Reader")
KINDS: Final = {"all": ALL_RIGHTS, "data": READ | WRITE, "fetches": FETCH}


@final
class Replay:
    """How to turn a trace's records into accesses."""

    def __init__(
        self,
        path: str,
        address_bits: int,
        page_shift: int,
        kinds: i64 = ALL_RIGHTS,
        split: bool = True,
        skip_bad: bool = False,
    ) -> None:
        self.path = path
        self.address_bits = address_bits
        self.page_shift = page_shift
        self.kinds = kinds  # the others are left out
        self.split = split  # if not, each access is of one byte
        self.skip_bad = skip_bad


@final
class Tally:
    """What readers have left out. A run has one, attached to its kernel."""

    def __init__(self, owner: object = None) -> None:
        self.n_skipped = 0
        self.n_ignored = 0

    def metrics(self) -> dict[str, int]:
        return {"trace.skipped_lines": self.n_skipped, "trace.ignored_records": self.n_ignored}


@mypyc_attr(allow_interpreted_subclasses=True)
class Reader(Source):
    summary: ClassVar[str] = ""
    allocates: ClassVar[bool] = False  # it gives heap operations, and not accesses
    needs_page_size: ClassVar[bool] = True  # if not, a sweep of page sizes parses the trace once

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.top: u64 = (1 << replay.address_bits) - 1
        self.tally = Tally()
        self.gave_any = False
        self.file = TraceFile(replay.path)

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """Whether a file that starts so could be in this format. Text is whole lines."""
        return False

    def read(self, batch: Batch) -> bool:
        """As `fill`, but it need not heed the replay's `kinds` or `split`."""
        raise NotImplementedError

    def fill(self, batch: Batch) -> bool:
        start = batch.count
        more = self.read(batch)
        if batch.count > start:
            self.gave_any = True
        elif not more and not self.gave_any and self.replay.kinds == ALL_RIGHTS:
            message = "the trace has no records; record it again, or give another format"
            raise InputError(Place(self.replay.path, 1, 1), message)
        if self.replay.kinds != ALL_RIGHTS or not self.replay.split:
            self._select(batch, start)
        return more

    def close(self) -> None:
        self.file.close()

    def too_wide(self, address: int) -> str:
        bits = address.bit_length()
        fix = f"set mmu.address_bits to {bits} or more" if bits <= 64 else "the most is 64"
        have = self.replay.address_bits
        return f"address {address:#x} needs {bits} bits, and mmu.address_bits is {have}; {fix}"

    def _select(self, batch: Batch, n: i64) -> None:
        addresses = batch.addresses
        attributes = batch.attributes
        for i in range(n, batch.count):
            shape = attributes[i]
            if not self.replay.split:
                shape = 1 << SIZE_SHIFT | shape & ALL_RIGHTS
            addresses[n] = addresses[i]
            attributes[n] = shape
            n += i64(shape & self.replay.kinds != 0)
        batch.count = n
