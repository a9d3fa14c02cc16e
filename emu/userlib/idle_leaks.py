"""The leak check of servers that wait for ever, and whose heaps therefore never die.

A cell that such a process can still reach is in use, and any other has leaked. The search is
cautious: any number that lies within a cell holds it, in a variable or in memory.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import pairwise

from emu.gc.objects import Obj, object_of
from emu.gc.registry import Collectors
from emu.heap.findings import Leak
from emu.kernel.kernel import Kernel, kernel_of
from emu.kernel.memory.user_chunk import UserChunk
from emu.kernel.process.process import Process
from emu.runtime.code import number_of, origin_of
from emu.runtime.frame import StackFrame
from emu.runtime.shared import Globals, Tasks
from emu.userlib.storage import FrameObjects


def check_idle_servers(kernel: Kernel) -> None:
    """Call it when a run has completed. Only processes of idle servers are left then."""
    for process in kernel.lifecycle.processes.values():
        for _, collector in process.attached(Collectors).by_settings:
            collector.close()
        cells = {each.heap: each.heap.unfreed() for each in process.heaps}
        search = _Search(process, [cell for some in cells.values() for cell in some])
        lost = search.unreached()
        for heap, some in cells.items():
            heap.report([cell for cell in some if cell.address in lost])


class _Search:
    def __init__(self, process: Process, cells: list[Leak]) -> None:
        self.process = process
        self.word_size = kernel_of(process).config.mmu.word_size
        self.cells = sorted(cells, key=lambda cell: cell.address)
        self.starts = [cell.address for cell in self.cells]
        self.lost = set(self.starts)
        self.unread: list[Leak] = []  # reached, but their bytes have not been looked at
        self.seen: set[Obj] = set()

    def unreached(self) -> set[int]:
        """Their addresses. Memory is slow to read, so that stops once every cell is reached."""
        if self.lost:
            self._follow(self._variables())
        if self.lost:
            self._follow(self._words_in_chunks())
        while self.lost and self.unread:
            self._follow(self._words_in(self.unread.pop()))
        return self.lost

    def _follow(self, values: Iterable[object]) -> None:
        pending = list(values)
        while pending:
            value = pending.pop()
            obj, origin = object_of(value), origin_of(value)
            if origin is None or origin.fate is None:  # a stale pointer holds no later cell
                self._reach(number_of(value))
            if obj is not None and not obj.dead and obj not in self.seen:
                self.seen.add(obj)
                pending += obj.slots

    def _reach(self, address: int) -> None:
        index = bisect_right(self.starts, address) - 1
        if index >= 0:
            cell = self.cells[index]
            if address < cell.address + max(cell.size, 1) and cell.address in self.lost:
                self.lost.remove(cell.address)
                self.unread.append(cell)

    def _variables(self) -> Iterator[object]:
        yield from self.process.attached(Globals).values
        for task in self.process.attached(Tasks).living:
            yield from task.pins
            frame: StackFrame | None = task.frame
            while frame is not None:
                yield from frame.slots
                if isinstance(frame.storage, FrameObjects):
                    yield from frame.storage.objects.values()
                frame = frame.caller

    def _words_in(self, cell: Leak) -> set[int]:
        space, size = self.process.space, self.word_size
        last = cell.address + cell.size - size
        return {space.read(address, size) for address in range(cell.address, last + 1, 4)}

    def _words_in_chunks(self) -> Iterator[int]:
        """Those ever written to the static data, or to a chunk that the process has open."""
        process = self.process
        owners = [process.handles, *(user.handles for user in process.threads.values())]
        targets = [target for handles in owners for target in handles.targets.values()]
        for chunk in {process.data, *(each for each in targets if isinstance(each, UserChunk))}:
            words = [] if chunk is None else list(chunk.backing.content.pool.words)
            if self.word_size == 8:
                words = [low | high << 32 for low, high in pairwise(words)]
            yield from set(words)
