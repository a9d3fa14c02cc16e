"""Choose the heaps to draw, and lay each one's history out in rows, as in a hex dump."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from emu.base.events import Record
from emu.report.panels.heaps import HeapHistory, Heaps
from emu.report.panels.occupancy import Snapshot
from emu.report.panels.panel import Bins
from emu.runs.findings import gathered
from emu.scenario.expect import Summary

_MOST_MAPS = 4
_MOST_ROWS = 20
_LEAST_ROW_SHIFT = 7
_BLOCKS_IN_A_ROW = 256


def heaps_panel(summary: Summary, findings: list[Record], bins: Bins) -> Heaps:
    """It follows the heaps that these findings are about, and then the busiest."""
    marked = [_placed(finding, summary) for finding in findings if "address" in finding]
    troubled = {finding["heap"] for finding in marked}
    allocs = {name: heap["metrics"]["heap.allocs"] for name, heap in summary["heaps"].items()}
    names = sorted(filter(allocs.get, allocs), key=lambda n: (n not in troubled, -allocs[n]))
    return Heaps(names[:_MOST_MAPS], marked, bins)


def _placed(finding: Record, summary: Summary) -> Record:
    """With its heap, and its cells. A leak stands for all that the page lists with it."""
    alike = [finding]
    if finding["kind"] == "leak":
        leaks = (each for each in summary["findings"] if each["line"] == finding["line"])
        alike = [each for each in leaks if len(gathered([finding, each])) == 1]
    return finding | {
        "heap": _heap_of(finding, summary),
        "addresses": [each["address"] for each in alike],
        "cells": sum(each.get("cells", 1) for each in alike),
    }


def _heap_of(finding: Record, summary: Summary) -> str:
    """The heap that a finding names; or else the only one, of its process, that has its address."""
    if "heap" in finding:
        return str(finding["heap"])
    address, process = int(finding["address"], 16), (finding["thread"] or "").partition("/")[0]
    holders = [
        name
        for name, heap in summary["heaps"].items()
        if 0 <= address - int(heap["base"], 16) < heap["metrics"]["heap.peak_size"]
    ]
    own = [name for name in holders if name.startswith(f"{process}/")] or holders
    return str(own[0]) if len(own) == 1 else ""


def heap_maps(panel: Heaps) -> list[dict[str, Any]]:
    return [_map(heap) | {"name": name} for name, heap in panel.heaps.items() if heap.n_changes]


def _map(heap: HeapHistory) -> dict[str, Any]:
    """An offset counts bytes along the rows, of which those that never hold a cell are left out.

    A moment is `[change, cycle, payload, cells]`. With few cells, each is given, as
    `[offset, header, request, padding, born, died, line]`. With many, each moment has a raster.
    """
    last = heap.pin()
    cells = [] if heap.occupancy else [*heap.dead, *heap.live.values()]
    extents = heap.occupancy.extents() if heap.occupancy else [(c.start, c.end) for c in cells]
    extents += [extent for mark in heap.marks for extent in mark["extents"]]
    shift, rows = _rows(
        extents, max(_LEAST_ROW_SHIFT, heap.occupancy.shift if heap.occupancy else 0)
    )
    offset = _offsets(shift, rows)
    drawn: dict[str, Any] = {
        "rows": [hex(row << shift) for row in rows],
        "row_bytes": 1 << shift,
        "start": min((offset(start) for start, _ in extents), default=0),
        "end": max((offset(start) + end - start for start, end in extents), default=0),
        "changes": last,
        "moments": [[m.change, m.cycle, m.payload, m.n_cells] for m in heap.moments],
        "payload": heap.payload.curve(),
        "failure": heap.failure,
        "marks": [
            mark | {"extents": [(offset(start), end - start) for start, end in mark["extents"]]}
            for mark in heap.marks
        ],
    }
    if heap.occupancy is None:
        drawn["cells"] = [
            [offset(c.start), c.header, c.request, c.padding, c.born, min(c.died, last + 1), c.line]
            for c in cells
        ]
        return drawn
    block = max(1 << heap.occupancy.shift, (1 << shift) // _BLOCKS_IN_A_ROW)
    starts = [start for row in rows for start in range(row << shift, (row + 1) << shift, block)]
    rasters = [_raster(m.snapshot, starts, block) for m in heap.moments if m.snapshot]
    return drawn | {"block": block, "rasters": rasters}


def _offsets(shift: int, rows: list[int]) -> Callable[[int], int]:
    starts = {row: index << shift for index, row in enumerate(rows)}
    return lambda address: starts[address >> shift] + address % (1 << shift)


def _rows(extents: list[tuple[int, int]], least_shift: int) -> tuple[int, list[int]]:
    """The shortest rows of which few enough ever hold a cell: their shift, and their numbers."""
    distinct = set(extents)
    span = max((end for _, end in distinct), default=0) - min(distinct, default=(0, 0))[0]
    shift = max(least_shift, (span // (_MOST_ROWS - 2)).bit_length())
    while shift > least_shift and len(_covered(distinct, shift - 1)) <= _MOST_ROWS:
        shift -= 1
    return shift, sorted(_covered(distinct, shift))


def _covered(extents: Iterable[tuple[int, int]], shift: int) -> set[int]:
    spans = {(start >> shift, max(start, end - 1) >> shift) for start, end in extents}
    return {row for first, last in spans for row in range(first, last + 1)}


def _raster(snapshot: Snapshot, starts: list[int], block: int) -> str:
    """A digit for each block: 0 if it is free, up to 9 if it is full. Rows left out are empty."""
    below = snapshot.used_below([*starts, starts[-1] + block])
    digits = (min(9, -(-9 * (high - low) // block)) for low, high in pairwise(below))
    return "".join(map(str, digits)).rstrip("0")
