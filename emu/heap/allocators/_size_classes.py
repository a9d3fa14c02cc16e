# compiled
"""Blocks in a free list for each size class. Allocated ones have only a 4-byte header."""

from typing import Final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.base.scalars import Integer, Size
from emu.config.heap import MAX_HEAP, HeapConfig
from emu.heap.allocator import FAILED, Cell
from emu.heap.allocators._boundary_tags import NEVER, BoundaryTags
from emu.heap.allocators._lists import END, FreeLists, highest_bit
from emu.heap.arena import Arena

TRIM_AT: Final = Option(
    Size(1, MAX_HEAP), "64KiB", "The heap shrinks when this much at its top is free."
)


def classes_option(default: int) -> Option:
    kind = Integer(1, 32, power_of_two=True)
    return Option(kind, default, "How many size classes each doubling of length is cut into.")


class SizeClasses(BoundaryTags):
    """The shortest blocks have a class for each length. The heap grows by just what is lacking."""

    def __init__(
        self, arena: Arena, config: HeapConfig, classes: i64, probes: i64, trim_at: i64
    ) -> None:
        super().__init__(arena, config, False, trim_at)
        self.probes = probes
        self.unit_shift = highest_bit(self.align)
        self.class_shift = highest_bit(classes)
        self.lists: Final = FreeLists(self.words, self._class_of(2 * MAX_HEAP) + 2)
        self._start(config.min)

    def free_lists(self) -> dict[str, list[Cell]]:
        lists = self.lists.by_index()
        return {self._name_of(index): self._free_cells(lists[index]) for index in lists}

    def free_lengths(self) -> list[int]:
        return [self.words.peek(block - 4) for block in self.lists.blocks()]

    def _class_of(self, length: i64) -> i64:
        units = length >> self.unit_shift
        if units >> self.class_shift < 2:
            return units
        shift = highest_bit(units) - self.class_shift
        return (shift << self.class_shift) + (units >> shift)

    def _name_of(self, index: i64) -> str:
        """The lengths that a class holds, as `64` or `256-280`."""
        shift = max((index >> self.class_shift) - 1, 0)
        least = (index - (shift << self.class_shift)) << shift << self.unit_shift
        most = least + (self.align << shift) - self.align
        return f"{least}-{most}" if most > least else str(least)

    def _find(self, need: i64) -> i64:
        """The best of the first few in the request's class, or else in the next that has any."""
        if need > self.top:
            return FAILED
        index = self._class_of(need)
        block = self._best_in(index, need, self.probes)
        if block == FAILED:
            index = self.lists.first_from(index + 1)
            if index != END:
                return self._best_in(index, need, self.probes)
        return block

    def _best_in(self, index: i64, need: i64, probes: i64) -> i64:
        best: i64 = FAILED
        shortest: i64 = NEVER
        block = self.lists.heads[index]
        while block != END:
            self.n_steps += 1
            length = self.words.load(block - 4)
            if need <= length < shortest:
                best, shortest = block, length
            probes -= 1
            if probes == 0 or length == need or index >> self.class_shift < 2:
                break
            block = self.lists.next(block)
        return best

    def _make_room(self, need: i64) -> i64:
        tail = self._tail_length()
        if tail >= need:
            return self.top - tail
        block = self._extend(need - tail)
        if block == FAILED:  # a full heap is worth a search of the whole class
            return self._best_in(self._class_of(need), need, NEVER)
        return block

    def _list(self, block: i64, length: i64) -> None:
        self.lists.insert(self._class_of(length), block, END)

    def _unlist(self, block: i64, length: i64) -> None:
        self.lists.remove(self._class_of(length), block)
