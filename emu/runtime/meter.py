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

    def foresee(self, count: int) -> None:
        """A count past the bound ends the run at once, unless something may cut the step short."""
        kernel = self.kernel
        if kernel.config.limits.time is None and len(kernel.lifecycle.thread_images) == 1:
            kernel.bounds.check(self.bound, count)

    def for_trace(self, step: object) -> "Meter | None":
        """A trace has an end, so it is metered only when a loop comes back to its step."""
        if step in self.replayed:
            return self
        self.replayed.add(step)
        return None

    def use(self, count: i64) -> bool:
        """False if that passes the bound, which stops the run."""
        self.n_used += count
        if self.n_used > self.most:
            self.kernel.bounds.check(self.bound, self.n_used)
        return self.n_used <= self.most


@final
class Metered(Source):
    def __init__(self, meter: Meter, source: Source) -> None:
        self.meter: Final = meter
        self.source: Final = source

    def fill(self, batch: Batch) -> bool:
        before = batch.count
        more = self.source.fill(batch)
        return self.meter.use(batch.count - before) and more

    def close(self) -> None:
        self.source.close()
