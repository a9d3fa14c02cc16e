"""The metrics and events of running steps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.compute": Metric("cycles", "`compute` steps, and `cpu.step_cycles` for every step."),
    "steps": Metric("count", "Steps begun. A `touch` or `replay` is one."),
}

EVENTS = {"print": "A line of output."}
