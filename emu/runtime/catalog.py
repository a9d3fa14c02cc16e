"""The metrics and events of running steps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.compute": Metric("cycles", "`compute` steps, and `cpu.step_cycles` for every step."),
    "steps": Metric("count", "Steps begun. A `touch` or `replay` is one."),
}

EVENTS = {
    "print": "A line of output.",
    "leave": "A `step` left with an error `code`, for the reason `why`.",
    "throw": "A `step` threw a C++ exception.",
    "atexit.register": "A handler joined those that run when the main thread ends.",
    "atexit.run": "A handler was called.",
}
