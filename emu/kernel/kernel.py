"""The kernel's parts, put together, and the verdict on how a run ended."""

from emu.base.clock import COUNTERS, END_OF_TIME, KERNEL
from emu.base.events import EventLog
from emu.base.units import format_time
from emu.config.schema import Config
from emu.heap.ledger import Ledger
from emu.kernel.attachments import Attachments
from emu.kernel.exits import PENDING
from emu.kernel.images import ProcessImage
from emu.kernel.kernel_heap import KernelHeap
from emu.kernel.lifecycle import Lifecycle
from emu.kernel.model import MemoryModel
from emu.kernel.scheduler import Scheduler
from emu.kernel.server import KernelServer
from emu.kernel.thread import Thread
from emu.vm.memory import VirtualMemory


class Kernel(Attachments):
    """Anything attached that has a `metrics()` adds to the run's."""

    def __init__(self, config: Config, log: EventLog, seed: int) -> None:
        super().__init__()
        self.config = config
        self.log = log
        self.seed = seed
        self.vm = VirtualMemory(config, log, seed)
        self.model: MemoryModel = config.kernel.memory_model.create(config)
        self.scheduler = Scheduler(config, self.vm, self.model)
        self.heap = KernelHeap(config.kernel.heap_max)
        self.heaps = Ledger()
        self.server = KernelServer(config.kernel, self.scheduler)
        self.own_threads = [self.server.thread, *(core.null for core in self.scheduler.cores)]
        self.lifecycle = Lifecycle(self)
        self.end = "completed"
        self.why = "every process ended"
        self.total_cycles = 0

    def charge_call(self) -> None:
        self.scheduler.core.clock.spend(KERNEL, self.config.kernel.call_cycles)

    def run(self, images: list[ProcessImage]) -> None:
        limit = self.config.limits.time
        deadline = END_OF_TIME // 2 if limit is None else self.config.cycles(limit)
        what = f"the time limit of {format_time(deadline, self.config.cpu.clock)} (limits.time)"
        self.scheduler.at(deadline, lambda: self.stop_at_limit(what), keeps_alive=False)
        self.lifecycle.boot(images)
        self.total_cycles = self.scheduler.run()
        self.log.thread, self.log.line = None, 0
        if self.end == "completed":
            self._look_for_deadlock()

    def stop_at_limit(self, what: str) -> None:
        thread = self.scheduler.core.current
        line = self.log.line or thread.line
        where = f" while {thread.name} was at line {line}" if line else ""
        self.end, self.why = "limit", f"reached {what}{where}"
        self.scheduler.stop()

    def threads(self) -> list[Thread]:
        return [user.thread for user in self.lifecycle.threads.values()] + self.own_threads

    def metrics(self) -> dict[str, float]:
        accounts = [thread.account for thread in self.threads()]
        found: dict[str, float] = {
            **dict(zip(COUNTERS, map(sum, zip(*accounts, strict=True)), strict=True)),
            **self.vm.metrics(),
            **self.heaps.metrics(),
            "cycles.total": self.total_cycles,
            "sched.switches": int(self.scheduler.n_switches),
            "kernel.requests": self.server.n_requests,
            "kernel.heap_bytes": self.heap.peak_bytes,
        }
        for attachment in self.attachments.values():
            if hasattr(attachment, "metrics"):
                found |= attachment.metrics()
        return found

    def _look_for_deadlock(self) -> None:
        stuck = [user.thread for user in self.lifecycle.threads.values() if user.exit is PENDING]
        if stuck:
            waits = [f"{t.name} (line {t.line}) waits for {_awaited(t)}" for t in stuck]
            self.end, self.why = "deadlock", "; ".join(waits)
            self.log.finding("deadlock", self.why, {"thread": stuck[0].name, "line": stuck[0].line})


def _awaited(thread: Thread) -> str:
    return "another thread to resume it" if thread.wait is None else thread.wait.describe()
