# compiled
"""Find the collector that serves a thread, making it when it is first needed."""

from functools import partial
from typing import Any, final

from emu.base.errors import GuestError
from emu.config.heap import HeapConfig
from emu.gc.collector import Collector
from emu.gc.gc_heap import GcHeap
from emu.kernel.kernel import kernel_of
from emu.kernel.memory.chunk import Chunk
from emu.kernel.process.process import Process
from emu.kernel.sched.thread import Activity
from emu.runtime.shared import Tasks
from emu.runtime.task import Task

_SPACES = 3  # at most, each of which is rounded up to a page


def manages_objects(config: HeapConfig) -> bool:
    kind = config.collector.kind
    return kind is not None and bool(kind.manages_objects)


def collector_of(task: Task) -> Collector | None:
    """The one for the thread's current heap, if `ensure_collector` has found one."""
    collector = task.collector
    if task.collector_for is task.heap and isinstance(collector, Collector):
        return collector
    return None


def existing_collector(task: Task) -> Collector | None:
    """The one for the thread's current heap, if any thread of its process has used it yet."""
    config = task.current_heap().config
    if not manages_objects(config):
        return None
    return collector_of(task) or task.user.process.attached(Collectors).find(config)


def ensure_collector(task: Task) -> Activity:
    """Give the collector for a heap that `manages_objects`. Fails with KErrNoMemory."""
    if collector_of(task) is None:
        heap = task.current_heap()
        collectors: Collectors = task.user.process.attached(Collectors)
        if collectors.find(heap.config) is None:
            job = partial(collectors.create, heap.config)
            yield from task.kernel.server.request(task.thread, "collector.create", job)
        task.collector, task.collector_for = collectors.find(heap.config), heap
    return task.collector


@final
class Collectors:
    """A process's collectors. Each has a chunk of its own, and lasts as long as the process."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.by_settings: list[tuple[dict[str, Any], Collector]] = []

    def find(self, config: HeapConfig) -> Collector | None:
        settings = config.written() if self.by_settings else {}
        for each, collector in self.by_settings:
            if each == settings:
                return collector
        return None

    def create(self, config: HeapConfig) -> None:
        """A job for the kernel server."""
        if self.find(config) is not None:
            return
        process, kernel = self.process, kernel_of(self.process)
        n = len(self.by_settings)
        name = f"{process.name}/gc{n + 1 if n else ''}"
        chunk = Chunk(
            process.memory,
            process,
            name,
            kernel.model.data,
            config.max + _SPACES * kernel.vm.page_size,
        )
        try:
            collector = config.collector.create(process, name, GcHeap(kernel, chunk, config))
        except GuestError:
            chunk.close()
            raise
        process.resources.callback(chunk.close)
        facts = {"allocator": config.collector.name, "base": hex(chunk.base)}
        kernel.heaps.add_collector(name, facts, collector.totals)
        process.resources.callback(kernel.heaps.remove_collector, name)
        self.by_settings.append((config.written(), collector))
        process.attached(Tasks).at_death.append(collector.close)
