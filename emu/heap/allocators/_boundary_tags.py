# compiled
"""Blocks with boundary tags: splitting, merging, growing and resizing. Subclasses find them.

    | tag | block | block | ... | end tag |
    allocated: | tag | payload ...           | tag, if `footers` |
    free:      | tag | next | previous | ... | tag |
    tag:       | length | BELOW_FREE | ALLOCATED |

A block is named by the offset after its first tag. BELOW_FREE stands in for the footer that an
allocated block lacks.
"""

from typing import Final

from mypy_extensions import i64

from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator, Cell
from emu.heap.arena import Arena, round_down, round_up
from emu.heap.metadata import Metadata

ALLOCATED: Final = 1
BELOW_FREE: Final = 2
LENGTH: Final = -4
NEVER: Final = 1 << 40


class BoundaryTags(Allocator):
    """A subclass sets itself up and then calls `_start`."""

    def __init__(
        self, arena: Arena, config: HeapConfig, footers: bool, trim_at: i64, min_block: i64 = 16
    ) -> None:
        super().__init__(arena, config)
        self.holes.reported = True
        self.words: Final = Metadata(arena)
        self.shadows = [self.words.shadow]  # saves about a tenth, from 100,000 live cells
        self.footers = footers
        self.header = 8 if footers else 4
        self.align: i64 = config.align
        self.min_block = round_up(min_block, self.align)
        self.grow_by = round_up(config.grow_by, self.min_block)
        self.trim_at = trim_at
        self.first = round_up(16, self.align)
        self.top = self.first
        self.floor = self.first
        self.merged_end: i64 = 0

    # What a subclass gives.

    def _find(self, need: i64) -> i64:
        """A free block of `need` bytes or more, or FAILED."""
        raise NotImplementedError

    def _make_room(self, need: i64) -> i64:
        """The same, after `_find` has failed."""
        raise NotImplementedError

    def _list(self, block: i64, length: i64) -> None:
        """A block has become free."""

    def _list_rest(self, block: i64, length: i64) -> None:
        """It is what is left of the block just unlisted."""
        self._list(block, length)

    def _unlist(self, block: i64, length: i64) -> None:
        """A free block is about to be used or merged."""

    def _begun(self, block: i64) -> None:
        """A block now starts where none did."""

    def _absorbed(self, block: i64, into: i64, end: i64) -> None:
        """A block has become part of a lower one, which now ends at `end`."""

    # The allocator.

    def alloc(self, size: i64) -> i64:
        return self._allocate(self._need(size))

    def free(self, cell: i64) -> None:
        self._release(cell, self.words.load(cell - 4))

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        """In place if possible, then over the block below or in a hole, and last by growing."""
        need, tag = self._need(size), self.words.load(cell - 4)
        length = tag & LENGTH
        if need <= length:
            self._shorten(cell, tag, need)
            return cell
        reach = length + self._free_at(cell + length)
        if reach >= need:
            return self._spread(cell, 0, need)
        if may_move:
            below = self._free_below(cell, tag)
            if below + reach >= need:
                return self._spread(cell, below, need)
        if cell + reach == self.top and (not may_move or self._find(need) == FAILED):
            extra = need - reach if reach > length else max(need - reach, self.min_block)
            if self._extend(extra) != FAILED:
                return self._spread(cell, 0, need)
        return self.move(cell, size) if may_move else FAILED

    def alloc_len(self, cell: i64) -> i64:
        return (self.words.peek(cell - 4) & LENGTH) - self.header

    def size(self) -> i64:
        return self.top

    def cells(self) -> list[Cell]:
        found: list[Cell] = []
        block = self.first
        while block < self.top:
            tag = self.words.peek(block - 4)
            found.append(Cell(block - 4, tag & LENGTH, tag & ALLOCATED == 0))
            block += tag & LENGTH
        return found

    def compress(self) -> i64:
        length = self._tail_length()
        cut = round_down(min(length - self.min_block, self.top - self.floor), self.align)
        if self.top - length >= self.floor:
            cut = length
        if cut <= 0:
            return 0
        tail = self.top - length
        self._claim(tail, length)
        self.top -= cut
        self.words.store(self.top - 4, ALLOCATED)
        if cut == length:
            self._absorbed(tail, self.first, tail)
        else:
            self._offer(tail, length - cut)
        self.arena.resize(self.top)
        return cut

    # Mechanics.

    def _start(self, size: i64) -> None:
        """Lay out a heap of one free block, which may be shorter if memory is."""
        self.words.store(self.first - 8, ALLOCATED)
        self.words.store(self.first - 4, ALLOCATED)
        for end in (size, min(self.arena.committed, self.arena.ceiling)):
            length = round_down(end - self.first, self.align)
            if length >= self.min_block and self._extend(length) != FAILED:
                break
        self.floor = self.top

    def _free_cells(self, blocks: list[int]) -> list[Cell]:
        return [Cell(block - 4, self.words.peek(block - 4) & LENGTH, True) for block in blocks]

    def _need(self, size: i64) -> i64:
        need = (size + self.header + self.align - 1) & -self.align
        if need < self.min_block:
            return self.min_block
        return need

    def _allocate(self, need: i64) -> i64:
        if need > self.arena.limit:
            return FAILED
        return self._place(self._find(need), need)

    def _place(self, block: i64, need: i64) -> i64:
        """Allocate from the block that a search gave, or make room if it gave none."""
        if block == FAILED:
            block = self._make_room(need)
            if block == FAILED:
                return FAILED
        tag = self.words.peek(block - 4)
        self._claim(block, tag & LENGTH)
        self._carve(block, tag & LENGTH, need, tag & BELOW_FREE)
        return block

    def _carve(self, block: i64, length: i64, need: i64, flags: i64 = 0) -> None:
        """Allocate the low end of an unlisted stretch that ends with what was a free block."""
        if length - need >= self.min_block:
            self._tag_allocated(block, need, flags)
            self._begun(block + need)
            self._tag_free(block + need, length - need)
            self._list_rest(block + need, length - need)
        else:
            self._tag_allocated(block, length, flags)
            self._tell_above(block + length, 0)

    def _divide(self, block: i64, tag: i64, at: i64) -> i64:
        """Make two allocated blocks of one, and return the upper."""
        self._tag_allocated(block, at, tag & BELOW_FREE)
        self._tag_allocated(block + at, (tag & LENGTH) - at, 0)
        self._begun(block + at)
        return block + at

    def _shorten(self, block: i64, tag: i64, need: i64) -> None:
        surplus = (tag & LENGTH) - need
        if surplus >= self.min_block:
            self._release(self._divide(block, tag, need), surplus)

    def _spread(self, cell: i64, below: i64, need: i64) -> i64:
        """Take in the free block above, if any, and the one of `below` bytes beneath."""
        tag = self.words.peek(cell - 4)
        block = self._merge(cell, tag & LENGTH, below)
        if below > 0:
            self.arena.copy(block, cell, (tag & LENGTH) - self.header)
            tag = 0
        self._tell_above(self.merged_end, BELOW_FREE)
        self._carve(block, self.merged_end - block, need, tag & BELOW_FREE)
        return block

    def _release(self, block: i64, tag: i64) -> None:
        block = self._merge(block, tag & LENGTH, self._free_below(block, tag))
        end = self.merged_end
        self._offer(block, end - block)
        if end == self.top and end - block >= self.trim_at:
            self.compress()

    def _merge(self, block: i64, length: i64, below: i64) -> i64:
        """Unlist the free neighbours. Returns where the whole starts, and sets `merged_end`."""
        above = self._free_at(block + length)
        end = block + length + above
        if above > 0:
            self._claim(block + length, above)
            self._absorbed(block + length, block, end)
        if below > 0:
            self._claim(block - below, below)
            self._absorbed(block, block - below, end)
        self.merged_end = end
        return block - below

    def _extend(self, extra: i64) -> i64:
        """Grow, and return the free block that then ends the heap; or FAILED."""
        if not self.arena.reach(self.top + extra, self.grow_by):
            return FAILED
        length = self._tail_length()
        tail = self.top - length
        if length > 0:
            self._claim(tail, length)
        self.top += extra
        self.words.store(self.top - 4, ALLOCATED)
        if length == 0:
            self._begun(tail)
        self._offer(tail, length + extra)
        return tail

    def _tail_length(self) -> i64:
        return self._free_below(self.top, self.words.peek(self.top - 4))

    def _free_at(self, block: i64) -> i64:
        """The block's length if it is free, or 0."""
        tag = self.words.load(block - 4)
        if tag & ALLOCATED:
            return 0
        return tag & LENGTH

    def _free_below(self, block: i64, tag: i64) -> i64:
        """The same for the block below the one that has this tag."""
        if self.footers or tag & BELOW_FREE:
            return self._free_at(block - 4)
        return 0

    def _claim(self, block: i64, length: i64) -> None:
        self.holes.remove(length)
        self._unlist(block, length)

    def _offer(self, block: i64, length: i64) -> None:
        self._tag_free(block, length)
        self._tell_above(block + length, BELOW_FREE)
        self._list(block, length)

    def _tag_free(self, block: i64, length: i64) -> None:
        self.holes.add(length)
        self.words.store(block - 4, length)
        self.words.store(block + length - 8, length)

    def _tag_allocated(self, block: i64, length: i64, flags: i64) -> None:
        self.words.store(block - 4, length | flags | ALLOCATED)
        if self.footers:
            self.words.store(block + length - 8, length | ALLOCATED)

    def _tell_above(self, block: i64, flag: i64) -> None:
        if not self.footers:
            tag = self.words.peek(block - 4)
            if tag & BELOW_FREE != flag:
                self.words.store(block - 4, tag ^ BELOW_FREE)
