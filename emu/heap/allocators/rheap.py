# compiled
"""Symbian's classic RHeap: first fit over one free list, kept in address order.

Its headers and links live in guest memory, so a stray write or a stale pointer does what it does
on a phone. Links are offsets into the arena.

    | heap object, 116 bytes | cell | cell | ... |
    allocated: | length | debug only: mark level, serial | payload ... |
    free:      | length | next |                                   ... |
"""

from typing import ClassVar, Final, final

from mypy_extensions import i64

from emu.base.errors import Panic
from emu.base.plugins import Option
from emu.base.scalars import Flag
from emu.config.heap import HeapConfig
from emu.heap.allocator import FAILED, FREED_FILL, Allocator, Cell
from emu.heap.arena import Arena, round_down, round_up

OBJECT_BYTES: Final = 116
HEAD: Final = 100  # a free cell of no length inside the heap object, which starts the list
NEXT: Final = 4
END: Final = 0
MAX_REQUEST: Final = 0x3FFFFFFE

NEW_FILL: Final = 0xA5


@final
class RHeap(Allocator):
    summary: ClassVar[str] = "Symbian's classic heap: first fit, address order, merging at once."
    options: ClassVar[dict[str, Option]] = {
        "fixed": Option(Flag(), False, "A fixed heap: exactly `heap.min` bytes, and never more.")
    }

    def __init__(self, arena: Arena, config: HeapConfig, fixed: bool = False) -> None:
        super().__init__(arena, config)
        self.handles_misuse = True
        self.holes.reported = True
        self.fixed = fixed
        self.debug = config.debug
        self.align: i64 = config.align
        self.header = 12 if config.debug else 4
        self.min_cell = round_up(max(self.header, 8), self.align)
        self.grow_by = round_up(config.grow_by, max(arena.page_size, self.align))
        self.base = round_up(OBJECT_BYTES + self.header, self.align) - self.header
        length: i64 = config.min if fixed else arena.committed
        self.top = self.base + round_down(max(length - self.base, 0), self.align)
        self.floor = self.top
        self.before: i64 = HEAD  # the free cell before the one that a search last stopped at
        arena.store(HEAD, 0)
        arena.store(HEAD + NEXT, END)
        if self.top - self.base >= self.min_cell:
            if self.debug:
                arena.fill(self.base, self.top - self.base, NEW_FILL)
            self._link(HEAD, self.base, self.top - self.base, END)

    def alloc(self, size: i64) -> i64:
        need = self._cell_length(size)
        cell = self._first_fit(need)
        if cell == END:
            cell = self._grow(need)
        if cell == END:
            return FAILED
        return self._allocate(cell, need)

    def free(self, cell: i64) -> None:
        start = self._start_of(cell)
        self._release(start, self.arena.load(start))

    def realloc(self, cell: i64, size: i64, may_move: bool) -> i64:
        need = self._cell_length(size)
        start = self._start_of(cell)
        length = self.arena.load(start)
        if need > length:
            return self._enlarge(start, length, need, may_move)
        if length - need >= self.min_cell:
            self.arena.store(start, need)
            self._release(start + need, length - need)
        return cell

    def alloc_len(self, cell: i64) -> i64:
        return self.arena.peek(self._start_of(cell)) - self.header

    def size(self) -> i64:
        return self.top - self.base

    def compress(self) -> i64:
        last = self._last_free()
        return self._trim(last) if self._is_tail(last) else 0

    def cells(self) -> list[Cell]:
        found: list[Cell] = []
        start, next_free = self.base, self.arena.peek(HEAD + NEXT)
        while start < self.top:
            length = self.arena.peek(start)
            free = start == next_free
            if free:
                next_free = self.arena.peek(start + NEXT)
            if length < self.min_cell or length % self.align or start + length > self.top:
                raise self._misuse(171 if free else 47, start, "has an impossible length")
            if next_free != END and next_free < start + length:
                raise self._misuse(49 if free else 48, start, "runs into the next free cell")
            found.append(Cell(start, length, free))
            start += length
        return found

    def free_lists(self) -> dict[str, list[Cell]]:
        return {"free": [Cell(cell, self.arena.peek(cell), True) for cell in self._free_cells()]}

    def free_lengths(self) -> list[int]:
        return [self.arena.peek(cell) for cell in self._free_cells()]

    def _free_cells(self) -> list[int]:
        """It stops at a corrupt link, which is for the guest to run into."""
        cells: list[int] = []
        before: i64 = HEAD
        cell = self.arena.peek(before + NEXT)
        while before < cell <= self.top - self.min_cell and cell & 3 == 0:
            cells.append(cell)
            before, cell = cell, self.arena.peek(cell + NEXT)
        return cells

    def _cell_length(self, size: i64) -> i64:
        if size < 0 or size > MAX_REQUEST:
            raise Panic("USER", 47, f"a cell of {size} bytes was requested")
        return max(round_up(size + self.header, self.align), self.min_cell)

    def _start_of(self, cell: i64) -> i64:
        start = cell - self.header
        if cell & (self.align - 1):
            raise self._misuse(42, start, "is misaligned, so it is not a cell")
        if self.debug and not (
            self.base <= start < self.top
            and self.min_cell <= self.arena.peek(start) <= self.top - start
        ):
            raise self._misuse(42, start, "is not a cell of this heap")
        return start

    def _next(self, cell: i64) -> i64:
        following = self.arena.load(cell + NEXT)
        if following != END:
            self.n_steps += 1
            if following <= cell or following & 3:
                raise self._misuse(49, cell, "has a corrupt link in the free list")
        return following

    def _first_fit(self, need: i64) -> i64:
        before: i64 = HEAD
        cell = self._next(before)
        while cell != END and self.arena.load(cell) < need:
            before = cell
            cell = self._next(cell)
        self.before = before
        return cell

    def _free_cell_from(self, offset: i64) -> i64:
        """The first free cell at or above `offset`, or END."""
        before: i64 = HEAD
        cell = self._next(before)
        while cell != END and cell < offset:
            before = cell
            cell = self._next(cell)
        self.before = before
        return cell

    def _last_free(self) -> i64:
        self._free_cell_from(self.top)
        return self.before

    def _is_tail(self, cell: i64) -> bool:
        return cell != HEAD and cell + self.arena.load(cell) == self.top

    def _link(self, before: i64, cell: i64, length: i64, following: i64) -> None:
        self.arena.store(cell, length)
        self.arena.store(cell + NEXT, following)
        self.arena.store(before + NEXT, cell)
        self.holes.add(length)

    def _set_length(self, free_cell: i64, length: i64) -> None:
        self.holes.remove(self.arena.peek(free_cell))
        self.holes.add(length)
        self.arena.store(free_cell, length)

    def _take(self, cell: i64, need: i64) -> i64:
        """Cut `need` bytes from the low end of the free cell after `before`. Returns the cut."""
        length = self.arena.load(cell)
        following = self.arena.load(cell + NEXT)
        self.holes.remove(length)
        if length - need < self.min_cell:
            self.arena.store(self.before + NEXT, following)
            return length
        self._link(self.before, cell + need, length - need, following)
        return need

    def _allocate(self, cell: i64, need: i64) -> i64:
        self.arena.store(cell, self._take(cell, need))
        return cell + self.header

    def _grow(self, need: i64) -> i64:
        """Make the tail `need` bytes or more, and return it; or END. `before` is the last cell."""
        last = self.before
        has_tail = self._is_tail(last)
        short = need - (self.top - last if has_tail else 0)
        extra = (short + self.grow_by - 1) // self.grow_by * self.grow_by
        if self.fixed or not self.arena.resize(self.arena.committed + extra):
            return END
        tail = last if has_tail else self.top
        self.top += extra
        if has_tail:
            self._set_length(tail, self.top - tail)
            return self._free_cell_from(tail)
        self._link(last, tail, extra, END)
        return tail

    def _enlarge(self, start: i64, length: i64, need: i64, may_move: bool) -> i64:
        end = start + length
        above = self._free_cell_from(start)
        if above != END and above < end:
            raise self._misuse(46, start, "overlaps a free cell, as if it had been freed")
        if above == end and length + self.arena.load(above) >= need:
            return self._extend(start, length, need)
        is_last = end == self.top or (above == end and self._is_tail(above))
        target = self._first_fit(need) if may_move else END
        if target == END and is_last:
            self._last_free()
            return FAILED if self._grow(need - length) == END else self._extend(start, length, need)
        if target == END and may_move:
            target = self._grow(need)
        if target == END:
            return FAILED
        moved = self._allocate(target, need)
        self.arena.copy(moved, start + self.header, length - self.header)
        self._release(start, length)
        return moved

    def _extend(self, start: i64, length: i64, need: i64) -> i64:
        self.arena.store(start, length + self._take(start + length, need - length))
        return start + self.header

    def _release(self, start: i64, length: i64) -> None:
        arena = self.arena
        above = self._free_cell_from(start)
        below = self.before
        below_end = below + arena.load(below)
        if above != END and above < start + length:
            raise self._misuse(44, start, "overlaps the next free cell, as in a double free")
        if below_end > start:
            raise self._misuse(45, start, "overlaps the previous free cell, as in a double free")
        if self.debug:
            arena.fill(start + self.header, length - self.header, FREED_FILL)
        if above == start + length:
            self.holes.remove(arena.peek(above))
            length += arena.load(above)
            above = arena.load(above + NEXT)
        if below_end == start and below != HEAD:
            start, length = below, start + length - below
            self._set_length(start, length)
            arena.store(start + NEXT, above)
        else:
            self._link(below, start, length, above)
        if start + length == self.top and length >= 2 * self.grow_by:
            self._trim(start)

    def _trim(self, tail: i64) -> i64:
        page_size = self.arena.page_size
        length = self.top - tail
        cut = round_down(min(length, self.top - self.floor), max(page_size, self.align))
        if 0 < length - cut < self.min_cell:
            cut -= page_size
        if cut <= 0:
            return 0
        if cut == length:
            self._free_cell_from(tail)
            self.arena.store(self.before + NEXT, END)
            self.holes.remove(length)
        else:
            self._set_length(tail, length - cut)
        self.top -= cut
        self.arena.resize(self.arena.committed - cut)
        return cut

    def _misuse(self, reason: int, start: i64, problem: str) -> Panic:
        address = self.arena.address + int(start + self.header)
        return Panic("USER", reason, f"the cell at {address:#x} {problem}")
