# compiled
"""One core's MMU: the loop that makes a thread's accesses."""

from typing import Final, final

from mypy_extensions import i64, mypyc_attr

from emu.base.clock import IO_WAIT, SWITCH, Clock
from emu.base.errors import Panic
from emu.base.events import EventLog
from emu.vm.backlog import Backlog
from emu.vm.hardware.translator import Translator
from emu.vm.spaces.space import AddressSpace

_FEW: Final = 4  # accesses, which are not worth starting a shortcut for
_SOON: Final = 64  # cycles, likewise


class Shortcut:
    """A quicker way through some accesses than the translator's; see `emu.vm.shortcuts`."""

    def run(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make as many of the next accesses as it can, which may be none."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Observer:
    """Stands between an MMU and its batches, to learn what each access costs."""

    def begin_paying(self) -> None:
        """The running thread has paid the cycles that it owed, and goes on to its accesses."""

    def run_batch(self, mmu: "Mmu", backlog: Backlog, space: AddressSpace) -> None:
        """Do as `mmu.run_batch` would."""
        raise NotImplementedError


@final
class Mmu:
    def __init__(self, translator: Translator, shortcut: Shortcut, flush_cycles: i64) -> None:
        self.translator: Final = translator
        self.shortcut = shortcut
        self.log: Final[EventLog] = translator.log
        self.clock: Final[Clock] = translator.clock
        self.flush_cycles = flush_cycles
        self.observer: Observer | None = None

    def flush(self, reason: str) -> None:
        """Empty the TLBs, but for their global entries, and the walk cache."""
        translator = self.translator
        for tlb in dict.fromkeys([translator.tlb, translator.fetch_tlb, translator.second_tlb]):
            if tlb is not None:
                tlb.flush(reason)
        translator.walker.flush()
        self.clock.spend(SWITCH, self.flush_cycles)

    def flush_caches(self) -> None:
        """Write back and empty the caches that go by virtual addresses."""
        self.translator.port.caches.flush_virtual(self.clock.now)

    def run(self, backlog: Backlog, space: AddressSpace) -> None:
        """Make the accesses owed, up to the horizon. Raises Panic for one that is not allowed."""
        clock = self.clock
        batch = backlog.batch
        if self.observer is not None:
            self.observer.begin_paying()
        while clock.now < clock.horizon:
            if backlog.stalled_until > clock.now:
                clock.spend_some(IO_WAIT, backlog.stalled_until - clock.now)
            elif batch.position < batch.count or backlog.refill():
                try:
                    if self.observer is None:
                        self.run_batch(backlog, space)
                    else:
                        self.observer.run_batch(self, backlog, space)
                except Panic:
                    self.translator.port.drain()
                    self.translator.finish(backlog, True)
                    raise
            else:
                backlog.pending = False
                return

    def run_batch(self, backlog: Backlog, space: AddressSpace) -> None:
        """Go on to the end of the batch, the horizon, or an access that must wait for its page."""
        clock, batch = self.clock, backlog.batch
        while batch.position < batch.count and clock.now < clock.horizon:
            has_room = batch.count - batch.position >= _FEW and clock.horizon - clock.now >= _SOON
            if has_room and not backlog.progress.waiting:
                self.shortcut.run(backlog, space)
                is_over = batch.position == batch.count or clock.now >= clock.horizon
                if is_over or backlog.progress.waiting:
                    return
            self.translator.access(backlog, space)
            if backlog.progress.waiting:
                return
