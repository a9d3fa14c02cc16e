# compiled
"""The explicit free list: free blocks are linked, so that a search visits no allocated one."""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Choice
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, Cell
from emu.heap.allocators._lists import END, FreeLists
from emu.heap.allocators._textbook import OPTIONS, Textbook
from emu.heap.arena import Arena


@final
class Explicit(Textbook):
    summary: ClassVar[str] = "The textbook's doubly linked list of free blocks."
    options: ClassVar[dict[str, Option]] = OPTIONS | {
        "order": Option(
            Choice("lifo", "address"),
            "lifo",
            "Whether a freed block goes first, or by its address.",
        )
    }

    def __init__(
        self, arena: Arena, config: HeapConfig, fit: str, coalesce: str, realloc: str, order: str
    ) -> None:
        super().__init__(arena, config, fit, coalesce, realloc, True)
        self.by_address = order == "address"
        self.lists: Final = FreeLists(self.words, 1)
        self.rover: i64 = END  # where next fit starts; END for the front
        self.gap: i64 = END  # the block before the one last unlisted
        self._start(self.first + config.min)

    def free_lists(self) -> dict[str, list[Cell]]:
        return {"free": self._free_cells(self.lists.blocks())}

    def free_lengths(self) -> list[int]:
        return [self.words.peek(block - 4) for block in self.lists.blocks()]

    def _find(self, need: i64) -> i64:
        block = self._scan(self.rover, END, need)
        if block == FAILED:
            block = self._scan(self.lists.heads[0], self.rover, need)
        if block != FAILED and self.next_fit:
            self.rover = block
        return block

    def _scan(self, block: i64, end: i64, need: i64) -> i64:
        best: i64 = FAILED
        shortest: i64 = 0
        while block != end:
            self.n_steps += 1
            length = self.words.load(block - 4)
            if length == need or (length > need and not self.best_fit):
                return block
            if length > need and (best == FAILED or length < shortest):
                best, shortest = block, length
            block = self.lists.next(block)
        return best

    def _list(self, block: i64, length: i64) -> None:
        after: i64 = END
        if self.by_address:
            other = self.lists.heads[0]
            while other != END and other < block:
                self.n_steps += 1
                after, other = other, self.lists.next(other)
        self.lists.insert(0, block, after)

    def _list_rest(self, block: i64, length: i64) -> None:
        """It takes the place of the block that it was cut from."""
        self.lists.insert(0, block, self.gap)
        if self.next_fit:
            self.rover = block

    def _unlist(self, block: i64, length: i64) -> None:
        if self.rover == block:
            self.rover = self.lists.next(block)
        self.gap = self.lists.remove(0, block)
