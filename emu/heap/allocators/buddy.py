# compiled
"""The binary buddy system (Knowlton, 1965).

A block's length is a power of two, and its offset a multiple of that, so its buddy is at
`offset ^ length`. Blocks have no header: a table outside the heap holds their lengths.
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator, Cell
from emu.heap.allocators._lists import END, FreeLists, highest_bit, signed_cells
from emu.heap.allocators._size_classes import TRIM_AT
from emu.heap.arena import Arena, round_down, round_up
from emu.heap.metadata import Metadata
from emu.heap.shadow import Shadow

_N_ORDERS: Final = 32


@final
class Buddy(Allocator):
    summary: ClassVar[str] = "Blocks of a power of two, split in halves and merged with a buddy."
    options: ClassVar[dict[str, Option]] = {"trim_at": TRIM_AT}

    def __init__(self, arena: Arena, config: HeapConfig, trim_at: int) -> None:
        super().__init__(arena, config)
        self.holes.reported = True
        self.lists: Final = FreeLists(Metadata(arena), _N_ORDERS)
        self.lengths: Final = Shadow()  # by block; negated if it is free, and 0 where none starts
        self.min_block: i64 = max(16, config.align)
        self.grow_by: i64 = round_up(config.grow_by, self.min_block)
        self.trim_at: i64 = trim_at
        self.top: i64 = 0
        self.floor = round_down(config.min, self.min_block)
        self._extend_to(self.floor)

    def alloc(self, size: i64) -> i64:
        if size > self.arena.limit:
            return FAILED
        need = self._need(size)
        order = self.lists.first_from(highest_bit(need))
        if order == END:
            if not self._grow(need):
                return FAILED
            order = self.lists.first_from(highest_bit(need))
        block = self.lists.heads[order]
        self.n_steps += 1
        self._claim(block, i64(1) << order)
        self._split(block, i64(1) << order, need)
        return block

    def free(self, cell: i64) -> None:
        length = self._release(cell, self.lengths.get(cell))
        if 2 * length > self.trim_at and self.top - self._free_from() >= self.trim_at:
            self.compress()

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        """In place if it is the lower half, again and again, of a block that is otherwise free."""
        length, need = self.lengths.get(cell), self._need(size)
        reach = length
        while reach < need and cell & reach == 0 and self.lengths.get(cell + reach) == -reach:
            reach *= 2
        if reach < need:
            return self.move(cell, size) if may_move else FAILED
        while length < reach:
            self.n_steps += 1
            self._claim(cell + length, length)
            length *= 2
        self._split(cell, length, need)
        return cell

    def alloc_len(self, cell: i64) -> i64:
        return self.lengths.get(cell)

    def size(self) -> i64:
        return self.top

    def cells(self) -> list[Cell]:
        return signed_cells(self.lengths)

    def free_lists(self) -> dict[str, list[Cell]]:
        return {
            str(1 << order): [Cell(block, 1 << order, True) for block in blocks]
            for order, blocks in self.lists.by_index().items()
        }

    def free_lengths(self) -> list[int]:
        return [-self.lengths.get(block) for block in self.lists.blocks()]

    def compress(self) -> i64:
        top, start = self.top, self._free_from()
        if max(start, self.floor) >= top:
            return 0
        while self.top > start:
            length = self._free_ending_at(self.top)
            self.top -= length
            self._claim(self.top, length)
        self._extend_to(self.floor)
        self.arena.resize(self.top)
        return top - self.top

    def _need(self, size: i64) -> i64:
        if size <= self.min_block:
            return self.min_block
        return i64(2) << highest_bit(size - 1)

    def _split(self, block: i64, length: i64, need: i64) -> None:
        while length > need:
            length >>= 1
            self.n_steps += 1
            self._offer(block + length, length)
        self.lengths.put(block, need)

    def _release(self, block: i64, length: i64) -> i64:
        """Returns the length of the merged block."""
        self.lengths.put(block, 0)
        while self.lengths.get(block ^ length) == -length:
            self.n_steps += 1
            self._claim(block ^ length, length)
            block &= ~length
            length *= 2
        self._offer(block, length)
        return length

    def _grow(self, need: i64) -> bool:
        """Reach to the end of the lowest place where such a block would be wholly free."""
        end = round_up(self._free_from(), need) + need
        for top in (max(end, self.top + self.grow_by), end):
            if self.arena.reach(top, 1):
                self._extend_to(top)
                return True
        return False

    def _extend_to(self, top: i64) -> None:
        while self.top < top:
            length = i64(1) << highest_bit(top - self.top)
            if self.top > 0:
                length = min(length, self.top & -self.top)
            self.top += length
            self._release(self.top - length, length)

    def _free_from(self) -> i64:
        """Where the free blocks that end the heap begin."""
        start = self.top
        length = self._free_ending_at(start)
        while length > 0:
            start -= length
            length = self._free_ending_at(start)
        return start

    def _free_ending_at(self, end: i64) -> i64:
        """The length of the free block that does, or 0."""
        length = end & -end
        while length >= self.min_block:
            found = self.lengths.get(end - length)
            if found == -length:
                return length
            if found == length:
                break
            length >>= 1
        return 0

    def _offer(self, block: i64, length: i64) -> None:
        self.lengths.put(block, -length)
        self.lists.insert(highest_bit(length), block, END)
        self.holes.add(length)

    def _claim(self, block: i64, length: i64) -> None:
        self.lengths.put(block, 0)
        self.lists.remove(highest_bit(length), block)
        self.holes.remove(length)
