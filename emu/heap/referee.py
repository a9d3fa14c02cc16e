"""Check a user's own allocator as it runs, and blame its file for what it gets wrong."""

from typing import Any

from emu.base.blame import blame, is_built_in
from emu.base.errors import InputError
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Allocator, Cell
from emu.heap.arena import Arena
from emu.heap.spans import Spans


def create_allocator(arena: Arena, config: HeapConfig) -> Allocator:
    built_in = is_built_in(config.allocator.kind)
    return config.allocator.create(arena, config) if built_in else Referee(arena, config)


class Referee(Allocator):
    def __init__(self, arena: Arena, config: HeapConfig) -> None:
        super().__init__(arena, config)
        self.align = config.align
        self.live = Spans()
        self.lengths: dict[int, int] = {}  # by live cell
        self.player: Allocator = config.allocator.create(arena, config)
        if not hasattr(self.player, "holes"):
            raise self._foul("__init__", "must call super().__init__(arena, config)")
        self.base = self.player.base
        self.header = self.player.header
        self.holes = self.player.holes
        self.null_for_zero = self.player.null_for_zero

    def alloc(self, size: int) -> int:
        return self._admit("alloc", self._call("alloc", size), size)

    def realloc(self, cell: int, size: int, may_move: bool) -> int:
        resized = self._call("realloc", cell, size, may_move)
        if resized != FAILED:
            self._forget(cell)
            if resized != cell and not may_move:
                raise self._foul("realloc", "moved a cell although may_move was false")
        return self._admit("realloc", resized, size)

    def free(self, cell: int) -> None:
        self._call("free", cell)
        self._forget(cell)

    def alloc_len(self, cell: int) -> int:
        return self.lengths[cell]

    def header_of(self, cell: int) -> int:
        return self._number("header_of", cell)

    def size(self) -> int:
        return self._number("size")

    def compress(self) -> int:
        return self._number("compress")

    def cells(self) -> list[Cell]:
        cells = self._call("cells")
        try:
            return [Cell(*cell) for cell in cells]
        except TypeError:
            raise self._foul("cells", "must give a list of Cell(offset, length, free)") from None

    def check(self) -> None:
        self._call("check")

    def _admit(self, method: str, cell: object, size: int) -> int:
        if cell == FAILED:
            return FAILED
        if not isinstance(cell, int):
            raise self._foul(method, f"returned {cell!r}, which is neither an offset nor FAILED")
        gave = f"gave offset {cell} for {size} bytes"
        if cell % self.align:
            raise self._foul(method, f"{gave}, which is not a multiple of heap.align")
        top = min(self.base + self.size(), self.arena.committed)
        if cell < self.base or cell + size > top:
            raise self._foul(method, f"{gave}, but its committed heap is {self.base} to {top}")
        other = self.live.find(cell, cell + max(size, 1))
        length = self._number("alloc_len", cell) if other is None else size
        if length < size:
            raise self._foul(method, f"{gave}, but its alloc_len is only {length}")
        other = self.live.find(cell, cell + max(length, 1))
        if other is not None:
            raise self._foul(method, f"{gave}, which overlaps the live cell at {other}")
        self.live.put(cell, cell + max(length, 1), cell)
        self.lengths[cell] = length
        return cell

    def _forget(self, cell: int) -> None:
        self.live.clear(cell, cell + max(self.lengths.pop(cell), 1))

    def _number(self, method: str, *arguments: object) -> int:
        n = self._call(method, *arguments)
        if not isinstance(n, int):
            raise self._foul(method, f"returned {n!r}, not a number of bytes")
        return n

    def _call(self, method: str, *arguments: object) -> Any:
        result = getattr(self.player, method)(*arguments)
        n_steps = self.player.n_steps
        if not isinstance(n_steps, int) or n_steps < self.n_steps:
            problem = f"took n_steps from {self.n_steps} to {n_steps!r}; it must only count up"
            raise self._foul(method, problem)
        self.n_steps = n_steps
        return result

    def _foul(self, method: str, problem: str) -> InputError:
        return blame(type(self.player), method, problem)
