"""What a right answer is, from a user's allocator: each cell is aligned, in bounds and apart."""

from typing import Any

from emu.base.contract import Contract, WrongAnswer, ignored, returns
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Cell
from emu.heap.arena import Arena
from emu.heap.intervals import IntervalMap


class AllocatorContract(Contract):
    super_init, set_by_init = "arena, config", "holes"
    alloc_len = header_of = size = compress = returns(int, "a number of bytes")
    free_lengths = returns(list, "a list of lengths")
    check = ignored

    def __init__(self, plugin: Any, arena: Arena, config: HeapConfig) -> None:
        super().__init__(plugin)
        plugin.handles_misuse = False  # only live cells can be checked
        self.arena = arena
        self.align = config.align
        self.live = IntervalMap()
        self.lengths: dict[int, int] = {}  # by live cell
        self.n_steps = 0

    def alloc(self, cell: object, size: int) -> int:
        self._check_steps()
        if cell == FAILED:
            return FAILED
        if not isinstance(cell, int):
            raise WrongAnswer(f"returned {cell!r}, which is neither an offset nor FAILED")
        gave = f"gave offset {cell} for {size} bytes"
        if cell % self.align:
            raise WrongAnswer(f"{gave}, which is not a multiple of heap.align")
        base = self.plugin.base
        top = min(base + self._ask("size"), self.arena.committed)
        if cell < base or cell + size > top:
            raise WrongAnswer(f"{gave}, but its committed heap is {base} to {top}")
        other = self.live.find(cell, cell + max(size, 1))
        length = self._ask("alloc_len", cell) if other is None else size
        if length < size:
            raise WrongAnswer(f"{gave}, but its alloc_len is only {length}")
        other = self.live.find(cell, cell + max(length, 1))
        if other is not None:
            raise WrongAnswer(f"{gave}, which overlaps the live cell at {other}")
        self.live.put(cell, cell + max(length, 1), cell)
        self.lengths[cell] = length
        return cell

    def realloc(self, resized: object, cell: int, size: int, may_move: bool) -> int:
        if resized != FAILED:
            self.free(None, cell)
            if resized != cell and not may_move:
                raise WrongAnswer("moved a cell although may_move was false")
        return self.alloc(resized, size)

    def free(self, answer: object, cell: int) -> None:
        self._check_steps()
        self.live.put(cell, cell + max(self.lengths.pop(cell), 1), None)

    def cells(self, cells: Any) -> list[Cell]:
        try:
            return [Cell(*cell) for cell in cells]
        except TypeError:
            raise WrongAnswer("must give a list of Cell(offset, length, free)") from None

    def free_lists(self, lists: Any) -> dict[str, list[Cell]]:
        if not isinstance(lists, dict):
            raise WrongAnswer(f"returned {lists!r:.60}, not a dict of lists by name")
        return {str(name): self.cells(cells) for name, cells in lists.items()}

    def _ask(self, method: str, *arguments: int) -> int:
        """A number of bytes. The guest does not pay for the reads that it takes."""
        tracked, self.arena.tracked = self.arena.tracked, False
        n = getattr(self.plugin, method)(*arguments)
        self.arena.tracked = tracked
        if not isinstance(n, int):
            raise WrongAnswer(f"is followed by `{method}` returning {n!r}, not a number of bytes")
        return n

    def _check_steps(self) -> None:
        before, self.n_steps = self.n_steps, self.plugin.n_steps
        if not isinstance(self.n_steps, int) or self.n_steps < before:
            raise WrongAnswer(
                f"took n_steps from {before} to {self.n_steps!r}; it must only count up"
            )
