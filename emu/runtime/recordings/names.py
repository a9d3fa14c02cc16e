"""Ask a replay, while it runs, about the program that was recorded.

names = kernel.attached(RecordedNames)
names.follows_cells = True                  # before the run, if `holder` will be used
names.of("app").locate(pc)                  # Location("main", "/src/app.c", 12)
names.of("app").holder(address)             # Holder("cell", "app.c:7")
"""

from typing import NamedTuple

from emu.runtime.recordings.cells import Cells
from emu.traces.recordings.decoder import RecordedProcess
from emu.traces.recordings.symbols import Location


class Holder(NamedTuple):
    kind: str  # cell, global or stack
    name: str  # the site that allocated the cell, the variable, or the thread


class ProcessNames:
    """Its answers are true for the accesses that the process is making now."""

    def __init__(self, recorded: RecordedProcess) -> None:
        self.path = recorded.name  # of its program
        self.symbols = recorded.code.symbols
        self.cells = Cells(indexed=True)
        self.stacks: dict[tuple[int, int], str] = {}  # the thread, by start and end

    def locate(self, pc: int) -> Location | None:
        return self.symbols.locate(pc)

    def holder(self, address: int) -> Holder | None:
        if cell := self.cells.holding(address):
            site = self.locate(self.cells.site(cell))
            return Holder("cell", site.label() if site else "unknown")
        if name := self.symbols.global_at(address):
            return Holder("global", name)
        for (start, end), thread in reversed(self.stacks.items()):
            if start <= address < end:
                return Holder("stack", thread)
        return None

    def add_stack(self, thread: str, start: int, size: int) -> None:
        self.stacks.pop((start, start + size), None)
        self.stacks[start, start + size] = thread

    def replace_cell(self, old: tuple[int, ...], new: tuple[int, ...]) -> None:
        """Each is a start, a size and a site, or zeros. Another thread may be at `old` by now."""
        cells = self.cells
        if old[0] and cells.describe(cells.starts.get(old[0])) == old:
            cells.remove(cells.detach(old[0]))
        if new[0]:
            if (stale := cells.detach(new[0])) > 0:
                cells.remove(stale)
            cells.add(*new)


class RecordedNames:
    """It is attached to the kernel."""

    def __init__(self, kernel: object) -> None:
        self.follows_cells = False
        self.processes: dict[str, ProcessNames] = {}  # by the kernel's name for each

    def of(self, process: str) -> ProcessNames:
        return self.processes[process]

    def start(self, process: str, recorded: RecordedProcess) -> None:
        self.processes[process] = ProcessNames(recorded)

    def fork(self, parent: str, process: str, recorded: RecordedProcess) -> None:
        self.start(process, recorded)
        self.of(process).cells = self.of(parent).cells.copy()
        self.of(process).stacks = dict(self.of(parent).stacks)
