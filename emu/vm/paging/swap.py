# compiled
"""The disk that holds swap and files. It serves one transfer at a time, in the order asked."""

from typing import final

from mypy_extensions import i64

from emu.config.schema import Config


@final
class Swap:
    """In a first-come queue a transfer's end is known when it joins.

    So the device needs no SimPy event of its own: the scheduler sets one for a thread that gives
    up its core to wait, and a thread that has the core to itself just runs ahead to that time.
    """

    def __init__(self, config: Config) -> None:
        paging, page_size = config.paging, config.mmu.page_size
        transfer = min(-(-page_size * config.cpu.clock // paging.bandwidth), 1 << 44)
        self.read_cycles: i64 = config.cycles(paging.read_time) + transfer
        self.write_cycles: i64 = config.cycles(paging.write_time) + transfer
        self.busy_until: i64 = 0
        self.capacity: i64 = 1 << 60 if paging.swap is None else paging.swap // page_size
        self.is_limited = paging.swap is not None
        self.n_held: i64 = 0  # pages that were written, and have no frame
        self.peak_held: i64 = 0

    def transfer(self, now: i64, cycles: i64) -> i64:  # inline
        """Queue a transfer, and return when it ends."""
        self.busy_until = (now if now > self.busy_until else self.busy_until) + cycles
        return self.busy_until

    def hold(self) -> None:  # inline
        self.n_held += 1
        if self.n_held > self.peak_held:
            self.peak_held = self.n_held
