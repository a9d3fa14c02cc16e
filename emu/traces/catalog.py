"""The metrics of trace readers."""

from emu.base.catalog import Metric

METRICS = {
    "trace.skipped_lines": Metric("count", "Bad lines of traces, left out under `skip_bad`."),
    "trace.ignored_records": Metric("count", "Records that are no access, as din's flushes are."),
}

EVENTS: dict[str, str] = {}
