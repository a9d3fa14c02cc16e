# compiled
"""What an allocator is. It only places cells: the heap keeps the accounts and logs."""

from typing import ClassVar, Final, NamedTuple

from mypy_extensions import i64, mypyc_attr

from emu.base.plugins import Option
from emu.config.heap import HeapConfig
from emu.heap.arena import Arena

FAILED: Final = -1


class Cell(NamedTuple):
    """A stretch of the heap, header included."""

    offset: int
    length: int
    free: bool


@mypyc_attr(allow_interpreted_subclasses=True)
class Allocator:
    """A cell is named by the offset of its payload in the arena. A call that fails changes nothing.

    The arena comes with `config.min` committed. Misuse may raise Panic, as the real design would.
    """

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}

    def __init__(self, arena: Arena, config: HeapConfig) -> None:
        self.arena = arena
        self.base: i64 = 0  # the offset at which the heap proper starts
        self.header: i64 = 0  # the bytes of each allocated cell that are not payload
        self.n_steps: i64 = 0  # add 1 for each cell that a search visits

    def alloc(self, size: i64) -> i64:
        """The new cell, or FAILED."""
        raise NotImplementedError

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        """The cell resized with its contents kept, or FAILED."""
        raise NotImplementedError

    def free(self, cell: i64) -> None:
        raise NotImplementedError

    def alloc_len(self, cell: i64) -> i64:
        """The payload's usable length."""
        raise NotImplementedError

    def size(self) -> i64:
        """The heap's extent from `base`, not rounded to pages."""
        raise NotImplementedError

    def cells(self) -> list[Cell]:
        """Every cell, in address order. Makes no accesses."""
        raise NotImplementedError

    def compress(self) -> i64:
        """Give back what can be, and return how many bytes that was."""
        return 0
