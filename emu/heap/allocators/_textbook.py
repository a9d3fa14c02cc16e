# compiled
"""What the list allocators of Bryant and O'Hallaron's Computer Systems, section 9.9, share."""

from typing import Final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Choice
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED
from emu.heap.allocators._boundary_tags import ALLOCATED, BELOW_FREE, LENGTH, NEVER, BoundaryTags
from emu.heap.arena import Arena

OPTIONS: Final = {
    "fit": Option(Choice("first", "next", "best"), "first", "Which free block a request takes."),
    "coalesce": Option(
        Choice("immediate", "deferred"),
        "immediate",
        "Whether free blocks merge at once, or only when a search has failed.",
    ),
    "realloc": Option(
        Choice("move", "in_place"),
        "move",
        "Whether a resized cell always moves, or only if it must.",
    ),
}


class Textbook(BoundaryTags):
    """The heap grows as by sbrk, and shrinks only when compressed."""

    def __init__(
        self, arena: Arena, config: HeapConfig, fit: str, coalesce: str, realloc: str, footers: bool
    ) -> None:
        super().__init__(arena, config, footers, NEVER, 16 if footers else 8)
        self.null_for_zero = True
        self.next_fit = fit == "next"
        self.best_fit = fit == "best"
        self.defers = coalesce == "deferred"
        self.always_moves = realloc == "move"
        self.unmerged = False

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        if may_move and self.always_moves:
            return self.move(cell, size)
        return super().realloc(cell, size, may_move)

    def compress(self) -> i64:
        self._merge_all()
        return super().compress()

    def _release(self, block: i64, tag: i64) -> None:
        if self.defers:
            self.unmerged = True
            self._offer(block, tag & LENGTH)
            self._tell_above(block, tag & BELOW_FREE)  # it stays apart from the block below
        else:
            super()._release(block, tag)

    def _make_room(self, need: i64) -> i64:
        if self._merge_all():
            block = self._find(need)
            if block != FAILED:
                return block
        return self._extend(max(need, self.grow_by))

    def _merge_all(self) -> bool:
        """False if nothing has been freed since the last time."""
        if not self.unmerged:
            return False
        self.unmerged = False
        block = self.first
        while block < self.top:
            self.n_steps += 1
            length = self.words.load(block - 4) & LENGTH
            if (self.words.peek(block - 4) | self.words.peek(block + length - 4)) & ALLOCATED:
                block += length
            else:
                self._claim(block, length)
                self._merge(block, length, 0)
                self._offer(block, self.merged_end - block)
        return True
