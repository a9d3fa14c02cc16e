# compiled
"""What an allocator is. It only places cells: the heap keeps the accounts and logs."""

from typing import ClassVar, Final, NamedTuple

from mypy_extensions import i64, mypyc_attr

from emu.base.errors import InvariantError
from emu.base.plugins import Option
from emu.config.heap import USUAL_LEAST_BYTES, WORD_ALIGN, HeapConfig
from emu.heap.arena import Arena
from emu.heap.holes import Holes
from emu.heap.shadow import Shadow

FAILED: Final = -1
FREED_FILL: Final = 0xDE  # of a freed payload in a debug heap


class Cell(NamedTuple):
    """A stretch of the heap, header included."""

    offset: int
    length: int
    free: bool


@mypyc_attr(allow_interpreted_subclasses=True)
class Allocator:
    """A cell is named by the offset of its payload in the arena. A call that fails changes nothing.

    The arena comes with `config.min` committed. Only live cells are passed to an allocator, unless
    it sets `handles_misuse`: then it gets whatever the guest passed, and may raise Panic.
    """

    summary: ClassVar[str] = ""
    options: ClassVar[dict[str, Option]] = {}
    least_align: ClassVar[int] = WORD_ALIGN  # the least `heap.align` that it can work with
    least_bytes: ClassVar[int] = USUAL_LEAST_BYTES  # and the least `heap.min`

    def __init__(self, arena: Arena, config: HeapConfig) -> None:
        self.arena: Final = arena
        self.base: i64 = 0  # the offset at which the heap proper starts
        self.header: i64 = 0  # the bytes of each allocated cell that are not payload
        self.n_steps: i64 = 0  # add 1 for each cell that a search visits
        self.holes = Holes()
        self.handles_misuse = False
        self.null_for_zero = False  # a request for no bytes gives null, and never gets here
        self.shadows: list[Shadow] = []  # speed: tables to read ahead in, at cells soon to be freed

    def alloc(self, size: i64) -> i64:
        """The new cell, or FAILED."""
        raise NotImplementedError

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        """The cell resized with its contents kept, or FAILED."""
        if size <= self.alloc_len(cell):
            return cell
        return self.move(cell, size) if may_move else FAILED

    def move(self, cell: i64, size: i64) -> i64:
        """Allocate while the old cell is held, copy, and free the old cell."""
        moved = self.alloc(size)
        if moved != FAILED:
            self.arena.copy(moved, cell, min(size, self.alloc_len(cell)))
            self.free(cell)
        return moved

    def free(self, cell: i64) -> None:
        raise NotImplementedError

    def alloc_len(self, cell: i64) -> i64:
        """The payload's usable length."""
        raise NotImplementedError

    def header_of(self, cell: i64) -> i64:
        """For a design in which it is not the same for every cell."""
        return self.header

    def size(self) -> i64:
        """The heap's extent from `base`, not rounded to pages."""
        raise NotImplementedError

    def cells(self) -> list[Cell]:
        """Every cell, in address order. Makes no accesses."""
        raise NotImplementedError

    def free_lists(self) -> dict[str, list[Cell]]:
        """Each list of free cells by name, in the order that a search takes. Makes no accesses.

        Every free cell is in one. A design with several may leave out those that are empty.
        """
        return {"free": [cell for cell in self.cells() if cell.free]}

    def free_lengths(self) -> list[int]:
        """The length of each free cell, header included, in any order. Makes no accesses."""
        return [cell.length for cell in self.cells() if cell.free]

    def check(self) -> None:
        """Raise InvariantError if the cells overlap, or the free lists disagree with them."""
        cells = self.cells()
        end = int(self.base)
        for cell in cells:
            if cell.offset < end or cell.length <= 0:
                raise InvariantError(f"{cell} overlaps what ends at {end}")
            end = cell.offset + cell.length
        if not end <= self.base + self.size() <= self.arena.committed:
            raise InvariantError(f"the cells end at {end}, in a heap of {self.size()} bytes")
        walked = sorted([cell.length for cell in cells if cell.free])
        listed = sorted(self.free_lengths())
        if walked != listed or (self.holes.reported and self.holes.count != len(walked)):
            raise InvariantError(f"free cells: {walked} walked, {listed} listed")
        linked = sorted([cell for each in self.free_lists().values() for cell in each])
        if linked != [cell for cell in cells if cell.free]:
            raise InvariantError(f"the free lists hold {linked}, which are not the free cells")

    def compress(self) -> i64:
        """Give back what can be, and return how many bytes that was."""
        return 0
