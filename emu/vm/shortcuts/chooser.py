# compiled
"""Choose between a run of hits and a run of misses."""

from typing import Final, final

from mypy_extensions import i64

from emu.vm.backlog import Backlog
from emu.vm.hardware.mmu import Shortcut
from emu.vm.hardware.translator import Translator
from emu.vm.paging.faults import FaultDispatcher
from emu.vm.shortcuts.hit_run import HitRun
from emu.vm.shortcuts.miss_run import MissRun
from emu.vm.spaces.space import AddressSpace

_CALM: Final = 16  # hits in a row, after which a long run of them is likely


@final
class ShortcutChooser(Shortcut):
    def __init__(self, translator: Translator, faults: FaultDispatcher) -> None:
        self.translator: Final = translator
        self.hit_run: Final = HitRun(translator)
        self.miss_run: Final = MissRun(translator, faults)

    def run(self, backlog: Backlog, space: AddressSpace) -> None:
        translator, batch = self.translator, backlog.batch
        if translator.accessed.wanted:
            return
        is_timeless = translator.port.is_timeless()
        while True:
            n = self.hit_run.run(backlog, space, is_timeless)
            if batch.position == batch.count or not is_timeless:
                return
            n_pages = self.hit_run.n_uses
            patience = _CALM * (n_pages if n < 4 * n_pages else i64(1))
            if not self.miss_run.run(backlog, space, patience):
                return
