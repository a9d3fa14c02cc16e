# compiled
"""Count the work of the steps that do any amount of it: `touch`, `churn` and `replay`."""

from typing import Final, final

from mypy_extensions import i64

from emu.kernel.bounds import Bound
from emu.kernel.kernel import Kernel
from emu.vm.access import Batch, Source


@final
class Meter:
    """One for accesses, and one for heap operations, in a run."""

    def __init__(self, kernel: Kernel, bound: Bound) -> None:
        self.kernel = kernel
        self.bound = bound
        self.most: i64 = kernel.bounds.most(bound)
        self.n_used: i64 = 0
        self.replayed: set[object] = set()  # steps

    def generated(self, source: Source, count: int) -> Source:
        """A count past the bound ends the run at once, unless something may cut the step short."""
        kernel = self.kernel
        if kernel.config.limits.time is None and len(kernel.lifecycle.thread_images) == 1:
            kernel.bounds.check(self.bound, count)
        return _Metered(self, source)

    def read(self, source: Source, step: object) -> Source:
        """A trace has an end, so it counts only when a loop comes back to its step."""
        if step in self.replayed:
            return _Metered(self, source)
        self.replayed.add(step)
        return source


@final
class _Metered(Source):
    def __init__(self, meter: Meter, source: Source) -> None:
        self.meter: Final = meter
        self.source: Final = source

    def fill(self, batch: Batch) -> bool:
        meter, before = self.meter, batch.count
        more = self.source.fill(batch)
        meter.n_used += batch.count - before
        if meter.n_used > meter.most:
            meter.kernel.bounds.check(meter.bound, meter.n_used)
            return False
        return more

    def close(self) -> None:
        self.source.close()
