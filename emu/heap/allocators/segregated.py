# compiled
"""Segregated fits, with small blocks kept apart from large ones.

Blocks of very different sizes tend to die at different times, and a small survivor between two
large holes keeps them from merging. So a small request that no short hole suits is cut from a
*run*: a stretch set aside for such requests, which is tagged as allocated until it is given up.
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Flag, Integer
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Cell
from emu.heap.allocators._boundary_tags import LENGTH
from emu.heap.allocators._size_classes import TRIM_AT, SizeClasses, classes_option
from emu.heap.arena import Arena, round_up

# A run may stay empty, so it is a small share of the heap: under 1%, or 3% for longer blocks.
_USUAL_SHARE: Final = 128
_LARGEST_SHARE: Final = 32
_LEAST_RUN: Final = 1024
_LEAST_IN_RUN: Final = 8
_MEMORY: Final = 32  # how many requests the mean mostly reflects


@final
class Segregated(SizeClasses):
    summary: ClassVar[str] = "Size classes with a near-best fit, and small blocks kept apart."
    options: ClassVar[dict[str, Option]] = {
        "classes": classes_option(8),
        "probes": Option(Integer(1), 8, "The most blocks of one class that a search compares."),
        "small_apart": Option(Flag(), True, "Whether requests below the recent mean share runs."),
        "trim_at": TRIM_AT,
    }

    def __init__(
        self,
        arena: Arena,
        config: HeapConfig,
        classes: int,
        probes: int,
        small_apart: bool,
        trim_at: int,
    ) -> None:
        super().__init__(arena, config, classes, probes, trim_at)
        self.small_apart = small_apart
        self.recent: i64 = 0  # _MEMORY times the moving mean of the lengths needed
        self.run: i64 = 0  # the block that is what is left of it
        self.run_length: i64 = 0
        self.n_cells: i64 = 0

    def alloc(self, size: i64) -> i64:
        need = self._need(size)
        if self.small_apart and need < self.recent // _MEMORY:
            cell = self._allocate_small(need)
        else:
            cell = self._allocate(need)
        if cell == FAILED and self.run_length > 0 and need <= self.top:
            self._give_up_run()
            cell = self._allocate(need)
        if cell != FAILED:
            self.recent += need - self.recent // _MEMORY
            self.n_cells += 1
        return cell

    def free(self, cell: i64) -> None:
        super().free(cell)
        self.n_cells -= 1
        if self.n_cells == 0:
            self._give_up_run()

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        """A cell that outgrows the top of the heap stays there, unless a hole would let it double.

        In a tighter place it would soon be hemmed in, and need room for two copies to get out.
        """
        end = cell + self.alloc_len(cell) + self.header
        end += self._free_at(end)
        if end == self.run and not may_move:
            self._give_up_run()
        need = self._need(size)
        if may_move and end == self.top and cell + need > end and self._find(2 * need) == FAILED:
            resized = super().realloc(cell, size, False)
            if resized != FAILED:
                return resized
        return super().realloc(cell, size, may_move)

    def compress(self) -> i64:
        top = self.top
        if self.run + self.run_length + self._tail_length() == top:
            self._give_up_run()
        super().compress()
        return top - self.top

    def cells(self) -> list[Cell]:
        run = self.run - 4
        return [Cell(at, length, free or at == run) for at, length, free in super().cells()]

    def free_lists(self) -> dict[str, list[Cell]]:
        lists = super().free_lists()
        if self.run_length > 0:
            lists["run"] = self._free_cells([self.run])
        return lists

    def free_lengths(self) -> list[int]:
        return super().free_lengths() + [int(self.run_length)] * (self.run_length > 0)

    def _allocate_small(self, need: i64) -> i64:
        length = max(need * _LEAST_IN_RUN, _LEAST_RUN)
        if length > _LEAST_RUN and length * _LARGEST_SHARE > self.top:
            return self._allocate(need)
        length = round_up(max(length, self.top // _USUAL_SHARE), self.align)
        block = self._find(need)
        if block != FAILED and self.words.peek(block - 4) < length:
            return self._place(block, need)
        if self.run_length < need:
            self._give_up_run()
            block = self._allocate(length)
            if block == FAILED:
                return self._allocate(need)
            self._set_run(block, self.words.peek(block - 4) & LENGTH)
        block, rest = self.run, self.run_length - need
        if rest < self.min_block:
            self._set_run(0, 0)
        else:
            self._set_run(self._divide(block, self.words.load(block - 4), need), rest)
        return block

    def _give_up_run(self) -> None:
        block = self.run
        if block != 0:
            self._set_run(0, 0)
            self._release(block, self.words.load(block - 4))

    def _set_run(self, block: i64, length: i64) -> None:
        if self.run_length > 0:
            self.holes.remove(self.run_length)
        if length > 0:
            self.holes.add(length)
        self.run = block
        self.run_length = length
