"""Leave out of a run's counts what happened before a trace's warm-up ended."""

import re
from collections.abc import Mapping

from emu.base import catalog
from emu.base.clock import IDLE
from emu.kernel.kernel import Kernel

# Metrics that are not sums over time: they describe the whole run, or the state at its end.
_NOT_SUMS = re.compile(r"peak|leaked|_max$|_p\d+$|^trace\.(skipped|ignored)")
_SUMMED_BYTES = re.compile(r"(requested|allocated|copied|marked|promoted)_bytes")


class Warmup:
    """It is attached to the kernel. Of several warm-ups, the last to end decides."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.totals: Mapping[str, float] = {}
        self.threads: Mapping[str, Mapping[str, float]] = {}

    def end(self) -> None:
        kernel, now = self.kernel, int(self.kernel.scheduler.now())
        for core in kernel.scheduler.cores:
            if core.idle and core.clock.now < now:  # which is charged only when it wakes
                core.clock.spend(IDLE, now - core.clock.now)
        kernel.total_cycles = now
        self.totals, self.threads = kernel.metrics(), kernel.thread_metrics()
        kernel.log.emit("trace.warmed_up", {})

    def since(self, metrics: Mapping[str, float], thread: str | None = None) -> dict[str, float]:
        """The run's metrics, or one thread's, less what they were when the warm-up ended."""
        before = self.totals if thread is None else self.threads.get(thread, {})
        sums = [name for name in before if name in metrics and _is_sum(name)]
        return {**metrics, **{name: round(metrics[name] - before[name], 6) for name in sums}}


def _is_sum(name: str) -> bool:
    unit = catalog.metrics()[name].unit if name in catalog.metrics() else "count"
    if unit == "bytes":
        return _SUMMED_BYTES.search(name) is not None
    return unit != "ratio" and not _NOT_SUMS.search(name)
