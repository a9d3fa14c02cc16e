# compiled
"""Each heap's cells at a series of moments, for a map with a time slider.

Time is a heap's own count of calls. A frame is kept after every `stride` calls, and the stride
doubles as the run goes on. A cell that no frame shows is forgotten when it is freed.
"""

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i64

from emu.base.events import Record
from emu.report.panels.panel import Panel

CELL_EVENTS: Final = ("heap.alloc", "heap.realloc", "heap.free", "gc.free", "gc.move")

MOST_MAPS: Final = 4
_MOST_ROWS: Final = 20
_MOST_HEAPS: Final = 1000
_MOST_FRAMES: Final = 1024
_MOST_CELLS: Final = 6000
_RASTER_FRAMES: Final = 100
_BUCKETS_IN_A_ROW: Final = 256
_FOR_EVER: Final = 1 << 60


@final
class Cell:
    """It is there after call `born`, and gone after call `died`."""

    def __init__(
        self, address: str, header: i64, request: i64, padding: i64, line: i64, born: i64
    ) -> None:
        self.address = address
        self.header = header
        self.request = request
        self.padding = padding
        self.line = line
        self.born = born
        self.died: i64 = _FOR_EVER

    def shows(self, stride: i64) -> bool:
        return (self.died - 1) // stride * stride >= self.born


@final
class HeapMap:
    def __init__(self) -> None:
        self.live: dict[str, Cell] = {}
        self.dead: list[Cell] = []
        self.frames: list[list[int]] = []  # call, cycle, payload, cells
        self.stride: i64 = 1
        self.n_calls: i64 = 0
        self.payload: i64 = 0
        self.cycle: i64 = 0
        self.failure: Record | None = None  # the first

    def take(self, kind: str, event: Record) -> None:
        if kind == "heap.fail":
            self.failure = self.failure or event | {"call": self.n_calls}
            return
        self.n_calls += 1
        self.cycle = event["cycle"]
        address: str = event["address"]
        old = self._drop(event["from"]) if "from" in event else None
        self._drop(address)
        if kind == "heap.alloc" or kind == "heap.realloc":
            header, padding = event.get("header", 0), event.get("padding", 0)
            self._add(
                Cell(address, header, event["request"], padding, event["line"] or 0, self.n_calls)
            )
        elif old is not None:
            self._add(Cell(address, old.header, old.request, old.padding, old.line, self.n_calls))
        if self.n_calls % self.stride == 0:
            self._frame()
            if len(self.frames) > _MOST_FRAMES:
                self.stride *= 2
                self.frames = self.frames[1::2]
                self.dead = [each for each in self.dead if each.shows(self.stride)]

    def _frame(self) -> None:
        self.frames.append([self.n_calls, self.cycle, self.payload, len(self.live)])

    def _add(self, cell: Cell) -> None:
        self.live[cell.address] = cell
        self.payload += cell.request

    def _drop(self, address: str) -> Cell | None:
        cell = self.live.pop(address, None)
        if cell is not None:
            cell.died = self.n_calls
            self.payload -= cell.request
            if cell.shows(self.stride):
                self.dead.append(cell)
        return cell

    def finish(self) -> dict[str, Any]:
        """With few cells, each is given. With many, how full each bucket of bytes is.

        A cell is `[place, header, request, padding, born, died, line]`. Places count bytes along
        the rows, of which those that never hold a cell are left out.
        """
        if not self.frames or self.frames[-1][0] != self.n_calls:
            self._frame()
        last = int(self.n_calls) + 1
        cells: list[list[int]] = []
        for c in self.dead + list(self.live.values()):
            start = int(c.address, 16) - int(c.header)
            cells.append(
                [start, c.header, c.request, c.padding, c.born, min(int(c.died), last), c.line]
            )
        shift, rows = _rows(cells)
        places = {row: index << shift for index, row in enumerate(rows)}
        for cell in cells:
            cell[0] = places[cell[0] >> shift] + cell[0] % (1 << shift)
        about: dict[str, Any] = {
            "rows": [hex(row << shift) for row in rows],
            "row_bytes": 1 << shift,
            "start": min([cell[0] for cell in cells], default=0),
            "end": max([_end(cell) for cell in cells], default=0),
            "calls": self.n_calls,
            "failure": self.failure,
        }
        if len(cells) <= _MOST_CELLS:
            return about | {"frames": self.frames, "cells": cells}
        step = -(-len(self.frames) // _RASTER_FRAMES)
        frames = self.frames[::-step][::-1]
        bucket = max(1, (1 << shift) // _BUCKETS_IN_A_ROW)
        return about | {
            "frames": frames,
            "bucket": bucket,
            "raster": _raster(cells, frames, bucket),
        }


def _end(cell: list[int]) -> int:
    return cell[0] + max(1, cell[1] + cell[2] + cell[3])


def _rows(cells: list[list[int]]) -> tuple[int, list[int]]:
    """The shortest rows of which few enough ever hold a cell: their shift, and their numbers."""
    ranges = {(cell[0], _end(cell) - 1) for cell in cells}
    low, high = min(ranges, default=(0, 0))[0], max([last for _, last in ranges], default=0)
    shift = max(6, ((high - low) // (_MOST_ROWS - 2)).bit_length()) + 1
    rows: list[int] = []
    while shift > 6:
        finer: set[int] = set()
        for first, last in ranges:
            finer.add(first >> shift - 1)
            if last >> shift - 1 != first >> shift - 1:
                finer.update(range(first >> shift - 1, (last >> shift - 1) + 1))
        if len(finer) > _MOST_ROWS:
            break
        shift, rows = shift - 1, sorted(finer)
    return shift, rows


def _raster(cells: list[list[int]], frames: list[list[int]], bucket: i64) -> list[str]:
    """For each frame, a digit for each bucket: 0 if it is free, up to 9 if it is full."""
    births = sorted(cells, key=lambda cell: cell[4], reverse=True)
    deaths = sorted(cells, key=lambda cell: cell[5], reverse=True)
    used = vec[i64]([0] * (_MOST_ROWS * _BUCKETS_IN_A_ROW))
    pictures = []
    for frame in frames:
        while births and births[-1][4] <= frame[0]:
            _cover(used, births.pop(), bucket, 1)
        while deaths and deaths[-1][5] <= frame[0]:
            _cover(used, deaths.pop(), bucket, -1)
        digits = [48 + min(9, -(-9 * int(n) // int(bucket))) for n in used]
        pictures.append(bytes(digits).decode().rstrip("0"))
    return pictures


def _cover(used: vec[i64], cell: list[int], bucket: i64, sign: i64) -> None:
    start: i64 = cell[0]
    end: i64 = _end(cell)
    while start < end:
        stop = (start // bucket + 1) * bucket
        if stop > end:
            stop = end
        used[start // bucket] += sign * (stop - start)
        start = stop


@final
class Heaps(Panel):
    def __init__(self) -> None:
        self.heaps: dict[str, HeapMap] = {}

    def wants(self, kind: str) -> bool:
        return kind in CELL_EVENTS or kind == "heap.fail"

    def take(self, kind: str, event: Record) -> None:
        name: str = event["heap"]
        heap = self.heaps.get(name)
        if heap is None:
            if len(self.heaps) == _MOST_HEAPS:
                return
            heap = self.heaps[name] = HeapMap()
        heap.take(kind, event)

    def finish(self) -> list[dict[str, Any]]:
        """The maps of the busiest heaps."""
        names = sorted(self.heaps, key=lambda name: -int(self.heaps[name].n_calls))[:MOST_MAPS]
        used = [name for name in names if self.heaps[name].n_calls]
        return [self.heaps[name].finish() | {"name": name} for name in used]
