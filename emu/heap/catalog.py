"""The metrics and events of user heaps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.heap": Metric("cycles", "Heap calls, their searches, and their copies and fills."),
    "heap.allocs": Metric("count", "Cells allocated.", "heap.alloc"),
    "heap.reallocs": Metric("count", "Cells resized.", "heap.realloc"),
    "heap.frees": Metric("count", "Cells freed. Freeing null is not counted.", "heap.free"),
    "heap.failures": Metric(
        "count", "Requests that failed, in simulation or in a trace's recording too.", "heap.fail"
    ),
    "heap.requested_bytes": Metric("bytes", "The sizes of every successful alloc and realloc."),
    "heap.search_steps": Metric("count", "Cells that searches visited."),
    "heap.peak_payload": Metric("bytes", "The most requested bytes live, summed over heaps."),
    "heap.peak_size": Metric(
        "bytes", "The greatest extent, not rounded to pages, summed over the heaps that were used."
    ),
    "heap.utilisation": Metric("ratio", "Peak payload / peak size."),
    "heap.internal_fragmentation": Metric(
        "ratio", "At peak payload: the share of allocated cells that is header or padding."
    ),
    "heap.external_fragmentation": Metric(
        "ratio", "At peak payload: 1 - the largest free cell / all free cells."
    ),
    "heap.leaked_cells": Metric("count", "Cells still live when their heap died."),
    "heap.leaked_bytes": Metric("bytes", "The bytes requested for the leaked cells."),
}

EVENTS = {
    "heap.start": "A heap was laid out by its `allocator`, with `size` bytes from `base`.",
    "heap.alloc": "A cell was allocated: `request`, `header` and `padding` make up its length.",
    "heap.realloc": "The cell at `from` was resized, and is now at `address`.",
    "heap.free": "A cell was freed.",
    "heap.fail": "A `request` failed, with `free` bytes free and the `largest` free cell. The "
    "`reason` is exhausted, fragmented, immovable, simulated, or recorded (in a trace).",
    "heap.compress": "A heap gave back `released` bytes.",
    "heap.sample": "A heap's live `cells`, their `payload` and `allocated` bytes, its `size`, its "
    "`free` bytes and the `largest` free cell: every so many operations, and when it dies.",
    "heap.cell": "`heap.walk` met a cell: its `address`, `offset` from the base, `length` with "
    "header, and `state`.",
    "heap.mark": "A mark opened a `level`.",
    "heap.mark_end": "A `level` was checked, and had these `cells` live.",
}
