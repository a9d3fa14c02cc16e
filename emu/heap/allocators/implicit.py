# compiled
"""The implicit free list: a search steps from each block's header to the next, free or not."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Flag
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED
from emu.heap.allocators._boundary_tags import ALLOCATED, LENGTH
from emu.heap.allocators._fit_index import FitIndex
from emu.heap.allocators._textbook import OPTIONS, Textbook
from emu.heap.arena import Arena


@final
class Implicit(Textbook):
    summary: ClassVar[str] = "The textbook list of boundary tags, searched block by block."
    options: ClassVar[dict[str, Option]] = OPTIONS | {
        "footers": Option(
            Flag(),
            True,
            "Whether allocated blocks have a footer too. If not, the least block is 8.",
        )
    }

    def __init__(
        self, arena: Arena, config: HeapConfig, fit: str, coalesce: str, realloc: str, footers: bool
    ) -> None:
        super().__init__(arena, config, fit, coalesce, realloc, footers)
        self.index: Final = FitIndex(self.words)
        self.rover = self.first  # where next fit starts: the block that it last chose
        self._start(self.first + config.min)

    def _find(self, need: i64) -> i64:
        if self.best_fit:
            return self._best(need)
        block = self._scan(self.rover, self.top, need)
        if block == FAILED:
            block = self._scan(self.first, self.rover, need)
        if block != FAILED and self.next_fit:
            self.rover = block
        return block

    def _best(self, need: i64) -> i64:
        """The lowest of the shortest. Only an exact fit ends the search early."""
        best: i64 = FAILED
        shortest: i64 = 0
        start = self.first
        while shortest != need:
            block = self._scan(start, self.top, need)
            if block == FAILED:
                break
            length = self.words.peek(block - 4) & LENGTH
            if best == FAILED or length < shortest:
                best, shortest = block, length
            start = block + length
        return best

    def _scan(self, block: i64, end: i64, need: i64) -> i64:
        """The first fit from `block` up to `end`."""
        if not self.arena.tracked and block < end:
            return self._skip(block, end, need)
        while block < end:
            self.n_steps += 1
            tag = self.words.load(block - 4)
            if tag & ALLOCATED == 0 and tag >= need:
                return block
            block += tag & LENGTH
        return FAILED

    def _skip(self, start: i64, end: i64, need: i64) -> i64:
        """Speed: the same answer and steps, where no access has to be made for each."""
        block = self.index.find(start, need)
        if block == FAILED or block >= end:
            self.n_steps += self.index.rank(end) - self.index.rank(start)
            return FAILED
        self.n_steps += self.index.rank(block) - self.index.rank(start) + 1
        return block

    def _list(self, block: i64, length: i64) -> None:
        self.index.freed(block, length)

    def _begun(self, block: i64) -> None:
        self.index.add(block)

    def _absorbed(self, block: i64, into: i64, end: i64) -> None:
        self.index.remove(block, end)
        if self.rover == block:
            self.rover = into

    def free_lengths(self) -> list[int]:
        lengths: list[int] = []
        block = self.index.find(self.first, 1)
        while block != FAILED:
            lengths.append(self.words.peek(block - 4) & LENGTH)
            block = self.index.find(block + 1, 1)
        return lengths
