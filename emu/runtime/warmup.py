"""Leave out of a run's counts what happened before a trace's warm-up ended."""

import re
from collections.abc import Mapping

from emu.base import catalog
from emu.base.clock import IDLE
from emu.kernel.kernel import Kernel

# Metrics that are not sums over time: they describe the whole run, or the state at its end.
_NOT_SUMS = re.compile(r"peak|leaked|_max$|_p\d+$|^trace\.(skipped|ignored)")
_SUMMED_BYTES = re.compile(r"(requested|allocated|copied|marked|promoted)_bytes")

Counts = dict[str | None, Mapping[str, float]]  # each thread's metrics, and under None the run's


class Warmup:
    """It is attached to the kernel. Of several warm-ups, the last to end decides.

    A `pause` is one more stretch to leave out, which lasts until `resume` or the end of the run.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.left_out: Counts = {}
        self.paused_at: Counts | None = None

    def end(self) -> None:
        self.left_out, self.paused_at = self._counts(), None
        self.kernel.log.emit("trace.warmed_up", {})

    def pause(self) -> None:
        self.paused_at = self._counts()

    def resume(self) -> None:
        assert self.paused_at is not None
        for thread, now in self._counts().items():
            before, then = self.left_out.get(thread, {}), self.paused_at.get(thread, {})
            self.left_out[thread] = {
                k: before.get(k, 0) + n - then.get(k, 0) for k, n in now.items()
            }
        self.paused_at = None

    def since(self, metrics: Mapping[str, float], thread: str | None = None) -> dict[str, float]:
        """The run's metrics, or one thread's, less what is left out."""
        if not self.left_out:
            return dict(metrics)
        before = self.left_out.get(thread, {})
        last = metrics if self.paused_at is None else self.paused_at.get(thread, {})
        sums = {k: round(last.get(k, 0) - before.get(k, 0), 6) for k in metrics if _is_sum(k)}
        return {**metrics, **sums}

    def _counts(self) -> Counts:
        kernel, now = self.kernel, int(self.kernel.scheduler.now())
        for core in kernel.scheduler.cores:
            if core.idle and core.clock.now < now:  # which is charged only when it wakes
                core.clock.spend(IDLE, now - core.clock.now)
        kernel.total_cycles = now
        return dict([(None, kernel.metrics()), *kernel.thread_metrics().items()])


def _is_sum(name: str) -> bool:
    unit = catalog.metrics()[name].unit if name in catalog.metrics() else "count"
    if unit == "bytes":
        return _SUMMED_BYTES.search(name) is not None
    return unit != "ratio" and not _NOT_SUMS.search(name)
