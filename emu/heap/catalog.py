"""The metrics and events of user heaps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.heap": Metric("cycles", "Heap calls, their searches, and their copies and fills."),
    "heap.allocs": Metric("count", "Cells allocated.", "heap.alloc"),
    "heap.reallocs": Metric("count", "Cells resized.", "heap.realloc"),
    "heap.frees": Metric("count", "Cells freed. Freeing null is not counted.", "heap.free"),
    "heap.failures": Metric("count", "Requests that found no room.", "heap.fail"),
    "heap.search_steps": Metric("count", "Cells that searches visited."),
    "heap.peak_payload": Metric("bytes", "The most requested bytes live, summed over heaps."),
    "heap.peak_size": Metric("bytes", "The greatest extent, summed over heaps."),
}

EVENTS = {
    "heap.alloc": "A cell was allocated: `request`, `header` and `padding` make up its length.",
    "heap.realloc": "The cell at `from` was resized, and is now at `address`.",
    "heap.free": "A cell was freed.",
    "heap.fail": "A `request` failed, with `free` bytes free and the `largest` free cell.",
    "heap.compress": "A heap gave back `released` bytes.",
}
