# compiled
"""One list of free blocks, as in "Free-Space Management" of Operating Systems: Three Easy Pieces.

The list is kept outside the heap, so a block can be as short as one byte.
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Choice, Flag, Size
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator, Cell
from emu.heap.arena import Arena, round_up
from emu.vm.access import READ, WRITE


@final
class _Block:
    """A free block, in a ring."""

    def __init__(self, start: i64, length: i64) -> None:
        self.start = start
        self.length = length
        self.next = self
        self.previous = self


@final
class FreeList(Allocator):
    summary: ClassVar[str] = "The textbook's list of free blocks, for problems worked on paper."
    least_align: ClassVar[int] = 1
    least_bytes: ClassVar[int] = 1
    options: ClassVar[dict[str, Option]] = {
        "header": Option(Size(0, 4096), 0, "The bytes in front of each payload."),
        "fit": Option(
            Choice("first", "next", "best", "worst"), "first", "Which free block a request takes."
        ),
        "order": Option(
            Choice("address", "front", "back", "size"),
            "address",
            "Where in the list a freed block goes. `size` puts the shortest first.",
        ),
        "coalesce": Option(Flag(), True, "Whether a freed block merges with free neighbours."),
    }

    def __init__(
        self, arena: Arena, config: HeapConfig, header: int, fit: str, order: str, coalesce: bool
    ) -> None:
        super().__init__(arena, config)
        self.holes.reported = True
        self.header = header
        self.fit = fit
        self.order = order
        self.coalesce = coalesce
        self.align: i64 = config.align
        self.grow_by: i64 = config.grow_by
        self.base = round_up(header, self.align) - header  # so that payloads are aligned
        self.top = self.base
        self.head: Final = _Block(-1, 0)  # stands before the first block, and after the last
        self.rover = self.head  # where next fit starts
        self.by_start: dict[int, _Block] = {}
        self.by_end: dict[int, _Block] = {}
        self.lengths: dict[int, int] = {}  # by allocated block's start
        self._extend_to(config.min)
        self.floor = self.top

    def alloc(self, size: i64) -> i64:
        need = round_up(max(size, 1) + self.header, self.align)
        block = self._find(need) or self._grow(need)
        if block is None:
            return FAILED
        self._unlink(block)
        self.rover = block.next
        if block.length > need:
            rest = self.rover = _Block(block.start + need, block.length - need)
            self._link(rest, self._sorted_place(rest) if self.order == "size" else block.previous)
        self.lengths[block.start] = need
        self._touch(block.start, WRITE)
        return block.start + self.header

    def free(self, cell: i64) -> None:
        block = _Block(cell - self.header, self.lengths.pop(cell - self.header))
        if self.coalesce:
            self._absorb(block, self.by_start.get(block.start + block.length))
            self._absorb(block, self.by_end.get(block.start))
        self._insert(block)

    def alloc_len(self, cell: i64) -> i64:
        return self.lengths[cell - self.header] - self.header

    def size(self) -> i64:
        return self.top - self.base

    def cells(self) -> list[Cell]:
        allocated = [Cell(start, length, False) for start, length in self.lengths.items()]
        return sorted(allocated + self.free_lists()["free"])

    def free_lists(self) -> dict[str, list[Cell]]:
        cells: list[Cell] = []
        block = self.head.next
        while block is not self.head:
            cells.append(Cell(block.start, block.length, True))
            block = block.next
        return {"free": cells}

    def free_lengths(self) -> list[int]:
        return [block.length for block in self.by_start.values()]

    def compress(self) -> i64:
        top = self.top
        while self.top > self.floor and self.top in self.by_end:
            tail = self.by_end[self.top]
            self._unlink(tail)
            self.top = max(tail.start, self.floor)
            if self.top > tail.start:
                self._insert(_Block(tail.start, self.top - tail.start))
        self.arena.resize(self.top)
        return top - self.top

    def _find(self, need: i64) -> _Block | None:
        """Best and worst fit look at every block, and take the earliest of equals."""
        found: _Block | None = None
        block = self.rover if self.fit == "next" else self.head
        takes_first, takes_longest = self.fit in ("first", "next"), self.fit == "worst"
        for _ in range(len(self.by_start)):
            if block is self.head:
                block = block.next
            self.n_steps += 1
            self._touch(block.start, READ)
            if block.length >= need:
                if takes_first:
                    return block
                if found is None or (
                    block.length > found.length if takes_longest else block.length < found.length
                ):
                    found = block
            block = block.next
        return found

    def _grow(self, need: i64) -> _Block | None:
        tail = self.by_end.get(self.top)
        least = need + (self.top if tail is None else tail.start)
        for top in (max(least, min(self.top + self.grow_by, self.arena.ceiling)), least):
            if self.arena.reach(top, 1):
                self._extend_to(top)
                return self.by_end[top]
        return None

    def _extend_to(self, top: i64) -> None:
        """New memory always joins a free block that ends the heap."""
        if top > self.top:
            block = _Block(self.top, top - self.top)
            self._absorb(block, self.by_end.get(self.top))
            self.top = top
            self._insert(block)

    def _absorb(self, block: _Block, neighbour: _Block | None) -> None:
        if neighbour is not None:
            if self.rover is neighbour:
                self.rover = block
            self._unlink(neighbour)
            block.start = min(block.start, neighbour.start)
            block.length += neighbour.length

    def _insert(self, block: _Block) -> None:
        if self.order == "front":
            self._link(block, self.head)
        elif self.order == "back":
            self._link(block, self.head.previous)
        else:
            self._link(block, self._sorted_place(block))

    def _sorted_place(self, block: _Block) -> _Block:
        """The block that it belongs after. Blocks of one size are in address order."""
        by_size, other = self.order == "size", self.head.next
        while other is not self.head and (
            other.length < block.length
            if by_size and other.length != block.length
            else other.start < block.start
        ):
            other = other.next
        return other.previous

    def _link(self, block: _Block, after: _Block) -> None:
        block.previous, block.next = after, after.next
        after.next.previous = block
        after.next = block
        self.by_start[block.start] = self.by_end[block.start + block.length] = block
        self.holes.add(block.length)
        self._touch(block.start, WRITE)

    def _unlink(self, block: _Block) -> None:
        block.previous.next = block.next
        block.next.previous = block.previous
        if self.rover is block:
            self.rover = block.next
        del self.by_start[block.start], self.by_end[block.start + block.length]
        self.holes.remove(block.length)

    def _touch(self, start: i64, kind: i64) -> None:
        self.arena.touch(start & -4, kind)
