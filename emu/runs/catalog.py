"""The events of a run as a whole."""

from emu.base.catalog import Metric

METRICS = {"time.nanoseconds": Metric("nanoseconds", "`cycles.total` at the rate of `cpu.clock`.")}

EVENTS = {
    "run.start": "The first event.",
    "run.end": "The last event: how the run ended, and `why`.",
    "finding": "emu noticed something about the program, such as a leak. The summary lists it too.",
    "log.capped": "Stands in for the first event of a `kind` that `--log auto` left out.",
}
