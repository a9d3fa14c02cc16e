# compiled
"""An access, a batch of them, and a stream of batches."""

from typing import Final, final

from librt.vecs import extend, vec
from mypy_extensions import i64, mypyc_attr, u64

from emu.vm.dataflow import new_table

# An access is an address, a word of attributes, and perhaps a program counter. The attributes:
#   | size in bytes | flag | dataflow (23) | instructions (10) | INCIDENTAL | FETCH | WRITE | READ |
# The low three bits are its kind. They are also the rights that a page can grant.
READ: Final = 1
WRITE: Final = 2
FETCH: Final = 4
ALL_RIGHTS: Final = 7
INCIDENTAL: Final = 8  # made for the thread, as by its allocator; dropped if the page has gone
INSTRUCTIONS_SHIFT: Final = 4  # how many instructions start with this access
INSTRUCTIONS_MASK: Final = 0x3FF
DATAFLOW_SHIFT: Final = 14  # where its list starts, in its batch's `operations`
DATAFLOW_MASK: Final = 0x7FFFFF
BY_KERNEL: Final = 1 << 37  # the flag of a read or write: a system call made it
ENDS_IN_RETURN: Final = 1 << 37  # the flag of a fetch
SIZE_SHIFT: Final = 38
MAX_ACCESS_BYTES: Final = 1 << 24

BATCH: Final = 4096
_NO_DATAFLOW: Final = new_table()
_MOST_GROWTH: Final = 1 << 16  # a vec reserves ahead by itself, in memory that it does not touch


def kind_name(kind: i64) -> str:
    return "write" if kind & WRITE else "fetch" if kind & FETCH else "read"


def rights_name(rights: i64) -> str:
    """`none`, or some of `rwx`."""
    return "".join(letter for i, letter in enumerate("rwx") if rights >> i & 1) or "none"


@final
class Batch:
    """Accesses in order. Those from `position` up to `count` are still to be made.

    A source that knows program counters writes one to `pcs` for each access, and sets `has_pcs`.
    One that knows the dataflow sets `operations` to its own table.
    """

    def __init__(self) -> None:
        self.addresses = vec[u64]([0] * 8)
        self.attributes = vec[i64]([0] * 8)
        self.pcs = vec[u64]([0] * 8)
        self.has_pcs = False
        self.operations = _NO_DATAFLOW
        self.position: i64 = 0
        self.count: i64 = 0

    def add(self, address: u64, size: i64, kind: i64) -> None:  # inline
        """`kind` may carry any attribute but the size. An access too large for that is split."""
        while size > MAX_ACCESS_BYTES:
            self._append(address, i64(MAX_ACCESS_BYTES) << SIZE_SHIFT | kind)
            address, size = address + MAX_ACCESS_BYTES, size - MAX_ACCESS_BYTES
        self._append(address, size << SIZE_SHIFT | kind)

    def _append(self, address: u64, attributes: i64) -> None:  # inline
        i = self.count
        if i == len(self.attributes):
            self._grow()
        self.addresses[i] = address
        self.attributes[i] = attributes
        self.count = i + 1

    def pc(self, i: i64) -> u64:  # inline
        """The program counter of an access, or 0 if it is not known."""
        if self.has_pcs:
            return self.pcs[i]
        return 0

    def make_room(self, count: i64) -> None:
        """Let a source write up to `count` accesses straight into the vectors."""
        while len(self.attributes) < count:
            self._grow()

    def check(self) -> None:  # inline
        """The MMU's loops trust the count, which a plug-in may have set."""
        room = min(len(self.addresses), len(self.attributes))
        if not 0 <= self.position <= self.count <= room:
            raise IndexError("a batch counts more accesses than it holds")

    def clear(self) -> None:
        self.position = 0
        self.count = 0
        self.has_pcs = False

    def _grow(self) -> None:
        self.addresses = extend(self.addresses, self.addresses[:_MOST_GROWTH])
        self.attributes = extend(self.attributes, self.attributes[:_MOST_GROWTH])
        self.pcs = extend(self.pcs, self.pcs[:_MOST_GROWTH])


@mypyc_attr(allow_interpreted_subclasses=True)
class Source:
    """A stream of accesses too long to hold at once: a trace, or a generated pattern."""

    def fill(self, batch: Batch) -> bool:
        """Add about BATCH more accesses. False when none will follow these."""
        raise NotImplementedError

    def close(self) -> None:
        """Called once, whether or not the stream was read to its end."""
