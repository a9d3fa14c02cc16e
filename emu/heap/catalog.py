"""The metrics and events of user heaps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.heap": Metric("cycles", "Heap calls, their searches, and their copies and fills."),
    "heap.allocs": Metric("count", "Cells allocated.", "heap.alloc"),
    "heap.reallocs": Metric("count", "Cells resized.", "heap.realloc"),
    "heap.frees": Metric("count", "Cells freed. Freeing null is not counted.", "heap.free"),
    "heap.failures": Metric(
        "count",
        "Requests that failed. It includes simulated failures, and those that a trace records.",
        "heap.fail",
    ),
    "heap.requested_bytes": Metric(
        "bytes", "The sum of the sizes of all allocs and reallocs that succeeded."
    ),
    "heap.search_steps": Metric("count", "Cells that the allocator looked at in its searches."),
    "heap.peak_payload": Metric(
        "bytes", "The most requested bytes that were live at once, summed over the heaps."
    ),
    "heap.peak_size": Metric(
        "bytes", "The greatest size of each heap that was used, summed. It is not rounded to pages."
    ),
    "heap.utilisation": Metric("ratio", "`heap.peak_payload` divided by `heap.peak_size`."),
    "heap.internal_fragmentation": Metric(
        "ratio",
        "The share of allocated cells' bytes that was header or padding, when the most bytes "
        "were live.",
    ),
    "heap.external_fragmentation": Metric(
        "ratio",
        "The share of the free bytes that lay outside the largest free cell, when the most "
        "bytes were live.",
    ),
    "heap.leaked_cells": Metric(
        "count", "Cells that were still allocated when their heap was destroyed."
    ),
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
    "heap.mark": "`heap.mark` began a check for leaks, at this `level`.",
    "heap.mark_end": "`heap.mark_end` checked a `level`, and found this many of its "
    "`cells` still allocated.",
}
