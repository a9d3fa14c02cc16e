"""The kernel's parts, put together, and the verdict on how a run ended."""

from emu.base.clock import COUNTERS, END_OF_TIME
from emu.base.events import EventLog
from emu.base.units import format_time
from emu.config.schema import Config
from emu.kernel.attachments import Attachments
from emu.kernel.bounds import FINDINGS, Bounds
from emu.kernel.catalog import THREAD_TIMES
from emu.kernel.ipc.messages import awaits_clients
from emu.kernel.memory.services import MemoryServices
from emu.kernel.model import MemoryModel
from emu.kernel.objects import ObjectTable
from emu.kernel.process.exits import PENDING
from emu.kernel.process.images import ProcessImage
from emu.kernel.process.lifecycle import Lifecycle
from emu.kernel.process.process import Process
from emu.kernel.sched.dispatcher import Dispatcher
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.server import KernelServer
from emu.kernel.sched.simulation import Simulation
from emu.kernel.sched.thread import Thread
from emu.vm.memory import VirtualMemory

MAX_WAITS_NAMED = 32

ALL_ENDED = "every process ended"


class Kernel(Attachments):
    """Anything attached that has a `metrics()` adds to the run's."""

    def __init__(self, config: Config, log: EventLog, seed: int) -> None:
        super().__init__()
        self.config = config
        self.log = log
        self.seed = seed
        self.vm = VirtualMemory(config, log, seed)
        self.model: MemoryModel = config.kernel.memory_model.create(config)
        self.scheduler = Scheduler(config, self.vm, seed)
        self.dispatcher = Dispatcher(config, self.scheduler, self.model, seed)
        self.simulation = Simulation(config, self.dispatcher, lambda: bool(self._stuck()))
        self.bounds = Bounds(config.limits.steps, self.stop_at_limit)
        self.bounds.watched[FINDINGS] = log.findings
        self.objects = ObjectTable(config.kernel.heap_max)
        self.memory = MemoryServices(self.vm, self.model, self.scheduler, self.objects)
        self.heaps = self.memory.heaps
        self.heaps.attempts.fail_at = config.inject.fail_allocation or 0
        self.server = KernelServer(config.kernel, self.scheduler)
        own = [self.server.thread, *(core.null for core in self.scheduler.cores)]
        self.own_threads = {thread.name: thread for thread in own}  # the latest of each name
        self.lifecycle = Lifecycle(self, self.memory, self.server, self.bounds)
        self.end = "completed"
        self.why = ALL_ENDED
        self.total_cycles = 0

    def charge_call(self) -> None:
        self.scheduler.charge_call()

    def run(self, images: list[ProcessImage]) -> None:
        self.boot(images)
        self.finish()

    def boot(self, images: list[ProcessImage]) -> None:
        """No time passes until `simulation.advance` or `finish` is called."""
        limit = self.config.limits.time
        deadline = END_OF_TIME // 2 if limit is None else self.config.cycles(limit)
        what = f"the time limit of {format_time(deadline, self.config.cpu.clock)} (limits.time)"
        self.scheduler.at(deadline, lambda: self.stop_at_limit(what), keeps_alive=False)
        self.lifecycle.boot(images)

    def finish(self) -> None:
        """Run to the end, through any pause, and give the verdict."""
        while self.simulation.advance():
            pass
        self.total_cycles = self.simulation.finish()
        self.log.thread, self.log.line = None, 0
        if self.end == "completed":
            self._wind_up()

    def review(self) -> None:
        """Called every few thousand steps, for what piles up from many places."""
        self.bounds.review()

    def stop_at_limit(self, what: str) -> None:
        if self.end == "limit":
            return
        thread = self.scheduler.core.current
        line = self.log.line or thread.line
        where = f" while {thread.name} was at line {line}" if line else ""
        self.end, self.why = "limit", f"reached {what}{where}"
        self.scheduler.stop()

    def threads(self) -> list[Thread]:
        return [
            *(user.thread for user in self.lifecycle.threads.values()),
            *self.own_threads.values(),
        ]

    def thread_metrics(self) -> dict[str, dict[str, int]]:
        """Each thread's counters, by its name."""
        return {
            t.name: dict(zip(COUNTERS, map(int, t.counters), strict=True)) for t in self.threads()
        }

    def metrics(self) -> dict[str, float]:
        vectors = [thread.counters for thread in self.threads()]
        found: dict[str, float] = {
            **dict(zip(COUNTERS, map(sum, zip(*vectors, strict=True)), strict=True)),
            **self.vm.metrics(),
            **self.heaps.metrics(),
            "cycles.total": self.total_cycles,
            "sched.switches": int(self.dispatcher.n_switches),
            **self._mean_times(),
            "kernel.requests": self.server.n_requests,
            "kernel.heap_bytes": self.objects.heap.peak_bytes,
            "heap.contentions": self.memory.n_heap_contentions,
            "cache.flushes": self.model.n_cache_flushes,
        }
        found["energy.microjoules"] = self._energy(found["cycles.idle"] + found["cycles.io_wait"])
        for attachment in self.attachments.values():
            if hasattr(attachment, "metrics"):
                found |= attachment.metrics()
        return found

    def _mean_times(self) -> dict[str, float]:
        times = [user.thread.times(self.total_cycles) for user in self.lifecycle.threads.values()]
        return {
            f"sched.{name}": round(sum(each[name] for each in times) / max(len(times), 1), 6)
            for name in THREAD_TIMES
        }

    def _energy(self, idle_cycles: float) -> float:
        cpu = self.config.cpu
        active_cycles = self.total_cycles * cpu.cores - idle_cycles
        millijoules = (active_cycles * cpu.active_power + idle_cycles * cpu.idle_power) / cpu.clock
        return round(1000 * millijoules, 6)

    def _stuck(self) -> list[Thread]:
        """With nothing to run: the threads left, unless all are servers that have no clients."""
        left = [user for user in self.lifecycle.threads.values() if user.exit is PENDING]
        return [] if all(map(awaits_clients, left)) else [user.thread for user in left]

    def _wind_up(self) -> None:
        """Nothing can ever run again."""
        if stuck := self._stuck():
            self._report_deadlock(stuck)
        elif any(user.exit is PENDING for user in self.lifecycle.threads.values()):
            self.why = "nothing was left but servers waiting for a message"
        else:
            for declared in self.lifecycle.declared.values():
                declared.close()
            self.vm.drop_files()

    def _report_deadlock(self, stuck: list[Thread]) -> None:
        waits = [f"{t.name} (line {t.line}) waits for {_awaited(t)}" for t in stuck]
        if len(waits) > MAX_WAITS_NAMED:
            waits[MAX_WAITS_NAMED:] = [f"and {len(waits) - MAX_WAITS_NAMED:,} more"]
        self.end, self.why = "deadlock", "; ".join(waits)
        self.log.finding("deadlock", self.why, {"thread": stuck[0].name, "line": stuck[0].line})


def kernel_of(process: Process) -> Kernel:
    assert isinstance(process.kernel, Kernel)
    return process.kernel


def _awaited(thread: Thread) -> str:
    waits = [] if thread.wait is None else [thread.wait.describe()]
    return " and for ".join(waits + ["another thread to resume it"] * (thread.suspensions > 0))
