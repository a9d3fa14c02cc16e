"""The metrics and events of running steps."""

from emu.base.catalog import Metric

METRICS = {
    "cycles.compute": Metric(
        "cycles", "`compute` steps, `cpu.step_cycles` for every step, and a trace's instructions."
    ),
    "steps": Metric("count", "Steps begun. A `touch` or `replay` is one."),
}

EVENTS = {
    "print": "A line of output.",
    "leave": "A `step` raised a leave with an error `code`, for the reason `why`.",
    "throw": "A `step` threw a C++ exception.",
    "atexit.register": "A procedure was registered to run when the main thread ends.",
    "atexit.run": "A procedure that `atexit` had registered was called.",
}
