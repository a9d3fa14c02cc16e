"""The metrics of trace readers."""

from emu.base.catalog import Metric

METRICS = {
    "trace.heap_operations": Metric("count", "Operations of allocation traces that were replayed."),
    "trace.skipped_lines": Metric("count", "Bad lines of traces, left out under `skip_bad`."),
    "trace.ignored_records": Metric(
        "count",
        "Records of a trace that were passed over: a `din` trace's commands to a cache, frees "
        "of blocks from before a log began, and lines past the count in a malloc lab header.",
    ),
}

EVENTS = {"trace.warmed_up": "A trace's warm-up has ended, and the run's counts start from here."}
