# compiled
"""What a trace reader is."""

from typing import ClassVar, Final, final

from mypy_extensions import i64, mypyc_attr, u64

from emu.base.errors import InputError, Place
from emu.base.plugins import Family
from emu.traces.files import TraceFile
from emu.vm.access import (
    ALL_RIGHTS,
    FETCH,
    INSTRUCTIONS_MASK,
    INSTRUCTIONS_SHIFT,
    READ,
    SIZE_SHIFT,
    WRITE,
    Batch,
    Source,
)

FORMATS: Final = Family("trace format", "emu.traces.formats", "emu.traces.reader:Reader")
KINDS: Final = {"all": ALL_RIGHTS, "data": READ | WRITE, "fetches": FETCH}
UNLIMITED: Final = 1 << 61
ONE_INSTRUCTION: Final = 1 << INSTRUCTIONS_SHIFT

_INSTRUCTIONS: Final = INSTRUCTIONS_MASK << INSTRUCTIONS_SHIFT
_BELOW_SIZE: Final = (1 << SIZE_SHIFT) - 1

Owner = tuple[str, str]  # a process and one of its threads, as the trace writes them, or ""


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
        columns: tuple[str, ...] = (),
        base: int = 0,
        skip_lines: int = 0,
        skip: int = 0,
        warmup: int = 0,
        limit: int = UNLIMITED,
        function: str = "",
    ) -> None:
        self.path = path
        self.address_bits = address_bits
        self.page_shift = page_shift
        self.kinds = kinds  # the others are left out
        self.split = split  # if not, each access is of one byte
        self.skip_bad = skip_bad
        self.columns = columns
        self.base = base  # of numbers without 0x; 0 leaves it to the format
        self.skip_lines = skip_lines
        self.skip = skip
        self.warmup = warmup  # a reader gives these, and then up to `limit` more
        self.limit = limit
        self.function = function  # of a recording: the one within which it is measured

    def key(self) -> tuple[object, ...]:
        """All that decides what a reader gives, but for the page size."""
        text = (self.skip_bad, self.columns, self.base, self.skip_lines)
        window = (self.skip, self.warmup, self.limit, self.function)
        return (self.path, self.address_bits, self.kinds, self.split, text, window)


@final
class Tally:
    """What readers have left out."""

    def __init__(self) -> None:
        self.n_skipped = 0
        self.n_ignored = 0


@mypyc_attr(allow_interpreted_subclasses=True)
class Reader(Source):
    """A format overrides `read`. Making a reader opens its file, and parses no record."""

    summary: ClassVar[str] = ""
    has_dependences: ClassVar[bool] = False  # it gives its accesses their dataflow
    allocates: ClassVar[bool] = False  # it gives heap operations, and not accesses
    needs_page_size: ClassVar[bool] = True  # if not, a sweep of page sizes parses the trace once
    takes: ClassVar[tuple[str, ...]] = ()  # any of `columns`, `base`, `skip_lines`, `function`

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.top: u64 = (1 << replay.address_bits) - 1
        self.tally = Tally()
        self.names_pages = False  # its records name pages, and not addresses
        self.has_owners = False  # they name a process or a thread
        self.owner: Owner = ("", "")  # of all the accesses that `read` last added
        self.gave_any = False
        self.n_records: i64 = 0  # so far, of the replay's kinds, with those skipped
        self.last_record: i64 = replay.skip + replay.warmup + replay.limit
        self.n_instructions: i64 = 0  # that started with accesses of other kinds, since the last
        self.file = TraceFile(replay.path)

    @staticmethod
    def recognises(sample: bytes) -> bool:
        """Whether a file that starts so is surely in this format. Text is whole lines."""
        return False

    def describe(self) -> str:
        """What the records are taken to be, where the format's name leaves any doubt."""
        return ""

    def read(self, batch: Batch) -> bool:
        """As `fill`, but it need not heed the replay's `kinds`, `split`, `skip` or `limit`."""
        raise NotImplementedError

    def fill(self, batch: Batch) -> bool:
        start = batch.count
        more = self.read(batch)
        self.gave_any = self.gave_any or batch.count > start
        self.select(batch, start)
        self._trim(batch, start)
        if not more:
            self.check_length("accesses")
        return more and self.n_records < self.last_record

    def check_length(self, noun: str) -> None:
        """At the file's end, refuse a trace that has left nothing to count."""
        replay = self.replay
        if not self.gave_any:
            message = "the trace has no records; record it again, or give another format"
            raise InputError(Place(replay.path, 1, 1), message)
        if replay.skip + replay.warmup >= max(self.n_records, 1):
            message = f"the trace has only {self.n_records:,} {noun}; lower --skip or --warmup"
            raise InputError(Place(replay.path, 1, 1), message)

    def close(self) -> None:
        self.file.close()

    def narrowed(self, address: u64) -> u64:
        """A sign-extended address without the copies of its top bit. Any other is unchanged."""
        if address | self.top >> 1 == 0xFFFFFFFFFFFFFFFF:
            return address & self.top
        return address

    def too_wide(self, address: int) -> str:
        bits = address.bit_length()
        if bits == 64:  # so it may be sign-extended
            bits = (address ^ ((1 << 64) - 1)).bit_length() + 1
        fix = f"set mmu.address_bits to {bits} or more" if bits <= 64 else "the most is 64"
        have = self.replay.address_bits
        return f"address {address:#x} needs {bits} bits, and mmu.address_bits is {have}; {fix}"

    def select(self, batch: Batch, n: i64) -> None:
        """Heed `kinds` and `split`, from access `n` on.

        Instructions that started with an access which is left out start with the next.
        """
        if self.replay.kinds == ALL_RIGHTS and self.replay.split:
            return
        addresses, attributes, pcs = batch.addresses, batch.attributes, batch.pcs
        kinds, split, owed = self.replay.kinds, self.replay.split, self.n_instructions
        for i in range(n, batch.count):
            word = attributes[i]
            if not split:
                word = 1 << SIZE_SHIFT | word & _BELOW_SIZE
            owed += word >> INSTRUCTIONS_SHIFT & INSTRUCTIONS_MASK
            kept = i64(word & kinds != 0)
            paid = min(owed, i64(INSTRUCTIONS_MASK)) * kept
            addresses[n] = addresses[i]
            attributes[n] = word & ~_INSTRUCTIONS | paid << INSTRUCTIONS_SHIFT
            pcs[n] = pcs[i]
            owed -= paid
            n += kept
        batch.count = n
        self.n_instructions = owed

    def _trim(self, batch: Batch, start: i64) -> None:
        """Drop the accesses from `start` on that `skip` and `limit` leave out."""
        first = start + max(i64(self.replay.skip) - self.n_records, 0)
        end = min(batch.count, start + self.last_record - self.n_records)
        self.n_records += batch.count - start
        if first > start:
            for i in range(first, end):
                batch.addresses[start + i - first] = batch.addresses[i]
                batch.attributes[start + i - first] = batch.attributes[i]
                batch.pcs[start + i - first] = batch.pcs[i]
        batch.count = start + max(end - first, 0)
