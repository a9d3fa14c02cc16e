# compiled
"""Symbian's later RHybridHeap: slabs for small cells, whole pages for large, Doug Lea's between.

Slabs and page runs are aligned blocks of the Doug Lea part, since a chunk heap here has no gaps.

    slab: | header, 16 bytes | cell | cell | ... | the next block's tag |
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Size
from emu.config.heap import MAX_HEAP, HeapConfig
from emu.heap.allocator import FAILED, Cell
from emu.heap.allocators._lists import END, FreeLists
from emu.heap.allocators._size_classes import TRIM_AT, SizeClasses
from emu.heap.arena import Arena, round_up
from emu.heap.shadow import Shadow

_SLAB: Final = 1024
_CLASSES: Final = (8, 12, 16, 20, 24, 32, 40, 48)
_LARGEST_CLASS: Final = 48
_FIRST_FREE: Final = 8  # in a slab's header, after its links
_N_USED: Final = 12
_SLAB_HEADER: Final = 16


@final
class Hybrid(SizeClasses):
    summary: ClassVar[str] = "Symbian's later heap: slabs, Doug Lea's bins, and whole pages."
    options: ClassVar[dict[str, Option]] = {
        "slabs_from": Option(Size(0, MAX_HEAP), "64KiB", "The chunk size that turns slabs on."),
        "pages_from": Option(Size(64, MAX_HEAP), "64KiB", "The least request given whole pages."),
        "trim_at": TRIM_AT,
    }

    def __init__(
        self, arena: Arena, config: HeapConfig, slabs_from: int, pages_from: int, trim_at: int
    ) -> None:
        super().__init__(arena, config, 16, 16, trim_at)
        plain = config.min == config.max
        self.slabs_from: i64 = 2 * MAX_HEAP if plain else slabs_from
        self.pages_from: i64 = 2 * MAX_HEAP if plain else pages_from
        self.slabs_on = False
        fitting = [length for length in _CLASSES if length % config.align == 0]
        self.classes = [  # by request: the cell length, or 0
            min([n for n in fitting if n >= size], default=0) for size in range(_LARGEST_CLASS + 1)
        ]
        self.cell_lengths: Final = Shadow()  # by slab, at a 256th of its offset
        self.partial: Final = FreeLists(
            self.words, _LARGEST_CLASS + 1
        )  # slabs with room, by cell length

    def alloc(self, size: i64) -> i64:
        if self.arena.committed >= self.slabs_from:
            self.slabs_on = True
        cell: i64 = FAILED
        if size <= _LARGEST_CLASS:
            if self.slabs_on and self.classes[size] > 0:
                cell = self._allocate_in_slab(self.classes[size])
        elif size >= self.pages_from:
            page = max(self.arena.page_size, self.align)
            cell = self._allocate_aligned(self._need(round_up(size, page)), page)
        return super().alloc(size) if cell == FAILED else cell

    def free(self, cell: i64) -> None:
        length = self._slab_class(cell)
        if length == 0:
            super().free(cell)
            return
        slab, words = cell & -_SLAB, self.words
        following, n_used = words.load(slab + _FIRST_FREE), words.load(slab + _N_USED) - 1
        words.store(cell, following)
        words.store(slab + _FIRST_FREE, cell)
        words.store(slab + _N_USED, n_used)
        self.holes.add(length)
        if following == END:
            self.partial.insert(length, slab, END)
        if n_used == 0:
            self._drop_slab(slab, length)

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        length = self._slab_class(cell)
        if length == 0:
            return super().realloc(cell, size, may_move)
        if size <= length:
            return cell
        return self.move(cell, size) if may_move else FAILED

    def alloc_len(self, cell: i64) -> i64:
        length = self._slab_class(cell)
        return length if length > 0 else super().alloc_len(cell)

    def header_of(self, cell: i64) -> i64:
        if self._slab_class(cell) > 0:
            return 0
        return self.header

    def cells(self) -> list[Cell]:
        found: list[Cell] = []
        for block in super().cells():
            slab = block.offset + 4
            length = int(self._slab_class(slab))
            if length == 0:
                found.append(block)
            else:
                free = set(self._free_in(slab))
                found += [Cell(at, length, at in free) for at in _slots(slab, length)]
        return found

    def free_lists(self) -> dict[str, list[Cell]]:
        lists = super().free_lists()
        for length, slabs in self.partial.by_index().items():
            free = [cell for slab in slabs for cell in self._free_in(slab)]
            lists[f"slabs of {length}"] = [Cell(cell, length, True) for cell in free]
        return lists

    def free_lengths(self) -> list[int]:
        lengths = super().free_lengths()
        for slab in self.partial.blocks():
            lengths += [int(self._slab_class(slab))] * len(self._free_in(slab))
        return lengths

    def _slab_class(self, cell: i64) -> i64:
        """The cell length of the slab that a payload lies in, or 0."""
        return self.cell_lengths.get(cell >> 8 & -4)

    def _free_in(self, slab: i64) -> list[int]:
        found: list[int] = []
        cell = self.words.peek(slab + _FIRST_FREE)
        while cell != END:
            found.append(cell)
            cell = self.words.peek(cell)
        return found

    def _allocate_in_slab(self, length: i64) -> i64:
        slab, words = self.partial.heads[length], self.words
        if slab == END:
            slab = self._add_slab(length)
            if slab == FAILED:
                return FAILED
        self.n_steps += 1
        cell = words.load(slab + _FIRST_FREE)
        following = words.load(cell)
        words.store(slab + _FIRST_FREE, following)
        words.store(slab + _N_USED, words.peek(slab + _N_USED) + 1)
        self.holes.remove(length)
        if following == END:
            self.partial.remove(length, slab)
        return cell

    def _add_slab(self, length: i64) -> i64:
        slab = self._allocate_aligned(_SLAB, _SLAB)
        if slab != FAILED:
            link = slab + _FIRST_FREE
            for cell in _slots(slab, length):
                self.words.store(link, cell)
                self.holes.add(length)
                link = cell
            self.words.store(link, END)
            self.words.store(slab + _N_USED, 0)
            self.cell_lengths.put(slab >> 8, length)
            self.partial.insert(length, slab, END)
        return slab

    def _drop_slab(self, slab: i64, length: i64) -> None:
        for _ in _slots(slab, length):
            self.holes.remove(length)
        self.partial.remove(length, slab)
        self.cell_lengths.put(slab >> 8, 0)
        super().free(slab)

    def _allocate_aligned(self, need: i64, alignment: i64) -> i64:
        """Take a block with an aligned stretch in it, and free what lies on either side."""
        block = self._find(need)
        if block == FAILED or self._lead(block, alignment) + need > self.words.peek(block - 4):
            block = self._find(need + alignment + self.min_block)
        start = self.top - self._tail_length() if block == FAILED else block
        lead = self._lead(start, alignment)
        lacking = start + lead + need - self.top
        if lacking > 0 and self._extend(lacking) == FAILED:
            return FAILED
        self._place(start, lead + need)
        if lead > 0:
            self._divide(start, self.words.peek(start - 4), lead)
            self._release(start, lead)
        return start + lead

    def _lead(self, block: i64, alignment: i64) -> i64:
        """How far it is to an aligned offset that leaves nothing below, or room for a block."""
        if block & (alignment - 1) == 0:
            return 0
        return round_up(block + self.min_block, alignment) - block


def _slots(slab: int, length: int) -> list[int]:
    """They start at a multiple of their length's lowest bit, and so are aligned."""
    first: int = round_up(_SLAB_HEADER, length & -length)
    return list(range(slab + first, slab + _SLAB - 4 - length + 1, length))
