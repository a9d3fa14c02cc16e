# compiled
"""Symbian's heap marks: each cell is stamped with the level at which it was allocated."""

from typing import final

from mypy_extensions import i64


@final
class MarkLevels:
    def __init__(self) -> None:
        self.level: i64 = 0
        self.stamps: dict[int, int] = {}  # by cell, for those above level 0
        self.cells: dict[int, set[int]] = {}  # by level
        self.used = False

    def stamp(self, cell: int, level: int) -> None:
        if level > 0:
            self.used = True
            self.stamps[cell] = level
            self.cells.setdefault(level, set()).add(cell)

    def remove(self, cell: int) -> int:
        """Returns its stamp."""
        level = self.stamps.pop(cell, 0)
        if level > 0:
            cells = self.cells[level]
            cells.remove(cell)
            if not cells:
                del self.cells[level]
        return level

    def current(self) -> set[int]:
        """The cells of the current level, which is not 0."""
        return self.cells.get(self.level, set())
