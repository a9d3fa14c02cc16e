# compiled
"""Two-Level Segregated Fit (Masmano, Ripoll, Crespo and Real, 2004)."""

from typing import ClassVar, final

from mypy_extensions import i64

from emu.base.plugins import Option
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED
from emu.heap.allocators._lists import END
from emu.heap.allocators._size_classes import TRIM_AT, SizeClasses, classes_option
from emu.heap.arena import Arena


@final
class Tlsf(SizeClasses):
    summary: ClassVar[str] = "Two-level segregated fit: a good fit in constant time, by bitmaps."
    options: ClassVar[dict[str, Option]] = {"classes": classes_option(32), "trim_at": TRIM_AT}

    def __init__(self, arena: Arena, config: HeapConfig, classes: int, trim_at: int) -> None:
        super().__init__(arena, config, classes, 1, trim_at)

    def _find(self, need: i64) -> i64:
        """The first block of the lowest class in which every block is long enough."""
        if need > self.top:
            return FAILED
        index = self.lists.first_from(self._class_of(need - 1) + 1)
        if index == END:
            return FAILED
        return self._best_in(index, need, 1)
