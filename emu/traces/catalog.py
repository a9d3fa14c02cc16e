"""The metrics of trace readers."""

from emu.base.catalog import Metric

METRICS = {
    "trace.skipped_lines": Metric("count", "Bad lines of traces, left out under `skip_bad`."),
    "trace.ignored_records": Metric(
        "count", "Din's commands to a cache, and frees of blocks from before a recording began."
    ),
}

EVENTS: dict[str, str] = {}
