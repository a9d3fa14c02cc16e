# compiled
"""Simple segregated storage: each stretch of the heap serves one size for ever."""

from typing import ClassVar, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator, Cell
from emu.heap.allocators._lists import END, highest_bit, signed_cells
from emu.heap.arena import Arena, round_down
from emu.heap.metadata import Metadata
from emu.heap.shadow import Shadow


@final
class SimpleSegregated(Allocator):
    """A block has no header, since its address tells its length. A free one holds one link."""

    summary: ClassVar[str] = "A list of equal blocks for each power of two. None splits or merges."

    def __init__(self, arena: Arena, config: HeapConfig) -> None:
        super().__init__(arena, config)
        self.holes.reported = True
        self.words: Final = Metadata(arena)
        self.lengths: Final = Shadow()  # by block; negated if it is free
        self.heads = vec[i64]([END] * 32)  # by log2 of the length
        self.n_free = vec[i64]([0] * 32)
        self.min_block: i64 = max(8, config.align)
        self.grow_by: i64 = config.grow_by
        self.top: i64 = 0

    def alloc(self, size: i64) -> i64:
        if size > self.arena.limit:
            return FAILED
        order = highest_bit(max(size, self.min_block) - 1) + 1
        length = i64(1) << order
        if self.heads[order] == END and not self._grow(length):
            return FAILED
        block = self.heads[order]
        self.n_steps += 1
        self.heads[order] = self.words.load(block)
        self.n_free[order] -= 1
        self.lengths.put(block, length)
        self.holes.remove(length)
        return block

    def free(self, cell: i64) -> None:
        self._push(cell, self.lengths.get(cell))

    def alloc_len(self, cell: i64) -> i64:
        return self.lengths.get(cell)

    def size(self) -> i64:
        return self.top

    def cells(self) -> list[Cell]:
        return signed_cells(self.lengths)

    def free_lists(self) -> dict[str, list[Cell]]:
        lists: dict[str, list[Cell]] = {}
        for order in range(32):
            block = self.heads[order]
            while block != END:
                lists.setdefault(str(1 << order), []).append(Cell(block, 1 << order, True))
                block = self.words.peek(block)
        return lists

    def free_lengths(self) -> list[int]:
        lengths: list[int] = []
        for order in range(32):
            lengths += [1 << order] * int(self.n_free[order])
        return lengths

    def _grow(self, length: i64) -> bool:
        start = self.top
        extra = max(round_down(min(self.grow_by, self.arena.ceiling - start), length), length)
        if not self.arena.reach(start + extra, 1):
            return False
        self.top += extra
        block = self.top
        while block > start:
            block -= length
            self._push(block, length)
        return True

    def _push(self, block: i64, length: i64) -> None:
        order = highest_bit(length)
        self.words.store(block, self.heads[order])
        self.heads[order] = block
        self.n_free[order] += 1
        self.lengths.put(block, -length)
        self.holes.add(length)
