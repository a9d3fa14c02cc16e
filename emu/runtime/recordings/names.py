"""What a replay knows, while it runs, of the names in the program that was recorded."""

from collections.abc import Callable

from emu.base.events import Record
from emu.kernel.kernel import Kernel
from emu.runtime.recordings.cells import Cells
from emu.traces.recordings.decoder import RecordedProcess
from emu.traces.recordings.symbols import Location


class ProcessNames:
    """Its answers are true for the accesses that the process is making now."""

    def __init__(self, recorded: RecordedProcess) -> None:
        self.path = recorded.name  # of its program
        self.symbols = recorded.code.symbols
        self.cells = Cells(indexed=True)
        self.twins: list[tuple[int, ...]] = []  # cells that are just like one in `cells`
        self.stacks: dict[tuple[int, int], str] = {}  # the thread, by start and end
        self.n_stacks = 0  # ever added

    def locate(self, pc: int) -> Location | None:
        return self.symbols.locate(pc)

    def variables(self) -> list[tuple[int, int, str]]:
        """The start, end and name of each global and stack, in order."""
        stacks = [(*span, f"stack of {thread}") for span, thread in self.stacks.items()]
        return sorted(self.symbols.globals + stacks)

    def version(self) -> int:
        """It changes whenever `variables` does."""
        return len(self.symbols.globals) + self.n_stacks

    def add_stack(self, thread: str, start: int, size: int) -> None:
        self.n_stacks += 1
        self.stacks[start, start + size] = thread

    def replace_cell(self, old: tuple[int, ...], new: tuple[int, ...]) -> None:
        """Each is a start, a size and a site, or zeros.

        On several cores, threads that had an address one after the other may have it at once.
        """
        cells, twins = self.cells, self.twins
        if old in twins:
            twins.remove(old)
        elif old[0] and cells.describe(cells.starts.get(old[0])) == old:
            cells.remove(cells.detach(old[0]))
        if not new[0]:
            return
        if (other := cells.detach(new[0])) > 0:
            if cells.describe(other) == new:
                twins.append(new)
            cells.remove(other)
        cells.add(*new)


class RecordedNames:
    """It is attached to the kernel. Cells are followed only if `on_request` is set before the run.

    That is given the call's pc, the cell's address and size, and whether it is new or resized.
    """

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.on_request: Callable[[int, int, int, bool], object] | None = None
        self.processes: dict[str, ProcessNames] = {}  # by the kernel's name for each

    def of(self, process: str) -> ProcessNames:
        return self.processes[process]

    def start(self, process: str, recorded: RecordedProcess) -> None:
        self.processes[process] = ProcessNames(recorded)
        self.kernel.log.describe_pc = self._describe_pc

    def change_cell(
        self, process: str, old: tuple[int, ...], new: tuple[int, ...], is_request: bool
    ) -> None:
        self.of(process).replace_cell(old, new)
        if is_request and self.on_request is not None:
            self.on_request(new[2], new[0], new[1], not old[0])

    def fork(self, parent: str, process: str, recorded: RecordedProcess) -> None:
        self.start(process, recorded)
        self.of(process).cells = self.of(parent).cells.copy()
        self.of(process).stacks = dict(self.of(parent).stacks)

    def _describe_pc(self, pc: int) -> Record:
        space = self.kernel.scheduler.core.current.space
        names = None if space is None else self.processes.get(space.name)
        place = None if names is None else names.locate(pc)
        if place is None:
            return {}
        return {"function": place.function} | ({"source": place.label()} if place.file else {})
