"""Each heap's cells in address order, and its free lists in the order that a search takes."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from emu.base.errors import Panic
from emu.base.events import Record
from emu.gc.collector import Collector
from emu.gc.objects import Obj
from emu.gc.spaces import FreeListSpace, Space
from emu.heap.allocator import Allocator, Cell
from emu.heap.heap import Heap
from emu.kernel.kernel import Kernel
from emu.kernel.process.process import Process
from emu.runs.state.variables import collectors_of, variables
from emu.runs.state.window import Window
from emu.runtime.code import number_of


class _Layout(NamedTuple):
    """Offsets are from `address`. `payloads` are the addresses of the live cells, in order."""

    name: str
    allocator: str
    address: int
    cells: list[Cell]
    free_lists: dict[str, list[Cell]]
    payloads: list[int]
    owner: Heap | dict[int, Obj]
    damage: str | None = None  # why the cells cannot be walked


def heaps(kernel: Kernel, window: Window) -> Record:
    processes = kernel.lifecycle.processes.values()
    found = [(each, process) for process in processes for each in _heaps_of(process)]
    middle = next((i for i, each in enumerate(found) if each[1].name == window.process), 0)
    rows, names = [], dict[Process, dict[int, list[str]]]()
    for heap, process in window.cut("heaps", found, middle):
        if process not in names:
            names[process] = _names(process)
        layouts = [_of_heap(heap)] if isinstance(heap, Heap) else _of_collector(heap)
        rows += [_row(layout, names[process], window) for layout in layouts]
    return {"heap": rows}


def _heaps_of(process: Process) -> list[Heap | Collector]:
    return [*(each.heap for each in process.heaps), *collectors_of(process)]


def _names(process: Process) -> dict[int, list[str]]:
    names: dict[int, list[str]] = {}
    for name, value in variables(process):
        if not isinstance(value, int):
            names.setdefault(number_of(value), []).append(name)
    return names


def _of_heap(heap: Heap) -> _Layout:
    allocator, address = heap.allocator, heap.arena.address
    payloads = sorted(address + offset for offset in heap.requests.offsets())
    cells, lists, damage = _walk(allocator)
    kind = heap.config.allocator.name
    return _Layout(heap.name, kind, address, cells, lists, payloads, heap, damage)


def _walk(allocator: Allocator) -> tuple[list[Cell], dict[str, list[Cell]], str | None]:
    """The guest can overwrite headers that lie in its memory."""
    try:
        return allocator.cells(), allocator.free_lists(), None
    except Panic as panic:
        return [], {}, panic.cause


def _of_collector(collector: Collector) -> Iterator[_Layout]:
    """One for each of its spaces."""
    objects = [each.obj for each in collector.object_states()]
    for number, space in enumerate(collector.spaces, 1):
        name = collector.name + f" space {number}" * (len(collector.spaces) > 1)
        own = {obj.address: obj for obj in objects if space.holds(obj)}
        if isinstance(space, FreeListSpace):
            kind = collector.gc_heap.config.allocator.name
            cells, lists, damage = _walk(space.allocator)
        else:
            kind, cells, lists, damage = "bump", _bumped(space, list(own.values())), {}, None
        yield _Layout(name, kind, space.start, cells, lists, list(own), own, damage)


def _bumped(space: Space, objects: list[Obj]) -> list[Cell]:
    gc_heap = space.gc_heap
    start = space.start + gc_heap.header
    return [Cell(obj.address - start, gc_heap.footprint(obj), False) for obj in objects]


def _row(layout: _Layout, names: dict[int, list[str]], window: Window) -> Record:
    cells, wanted = layout.cells, window.address - layout.address
    kept = window.around("cells", cells, wanted, lambda cell: cell.offset)
    return {
        "name": layout.name,
        "allocator": layout.allocator,
        "damage": layout.damage,
        "used": sum(cell.length for cell in cells if not cell.free),
        "free": sum(cell.length for cell in cells if cell.free),
        "cells": [_cell(layout, cell, names) for cell in kept],
        "free_lists": {
            name: [_extent(layout, cell) for cell in window.cut("free cells", listed)]
            for name, listed in layout.free_lists.items()
        },
    }


def _extent(layout: _Layout, cell: Cell) -> Record:
    return {"address": hex(layout.address + cell.offset), "length": cell.length}


def _cell(layout: _Layout, cell: Cell, names: dict[int, list[str]]) -> Record:
    """A cell in use that has no `payload` is the allocator's own, or is about to be freed."""
    row, start = _extent(layout, cell) | {"free": cell.free}, layout.address + cell.offset
    at = bisect_left(layout.payloads, start)
    if cell.free or at == len(layout.payloads) or layout.payloads[at] >= start + cell.length:
        return row
    payload, owner = layout.payloads[at], layout.owner
    row |= {"payload": hex(payload), "variables": names.get(payload, [])}
    if isinstance(owner, dict):
        obj = owner[payload]
        return row | {"request": obj.size, "class": obj.layout.name, "line": obj.line}
    origin = owner.origin_of(payload)
    return row | {
        "request": owner.requests.get(payload - layout.address) - 1,
        "class": (origin.class_name or None) if origin else None,
        "line": (origin.line or None) if origin else None,
    }
