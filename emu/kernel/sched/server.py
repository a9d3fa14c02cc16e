"""The kernel server: the thread that outranks all others, and does all kernel-heap work."""

from collections import deque
from collections.abc import Callable

from emu.base.clock import KERNEL
from emu.base.errors import GuestError, Panic
from emu.config.kernel import KernelConfig
from emu.kernel.sched import priorities
from emu.kernel.sched.scheduler import Scheduler
from emu.kernel.sched.thread import Activity, Routine, Thread, Wait


class _Request(Wait):
    def __init__(self, name: str, job: Callable[[], object], client: Thread | None) -> None:
        super().__init__(f"the kernel server ({name})")
        self.name = name
        self.job = job
        self.client = client
        self.withdrawn = False
        self.result: object = None
        self.error: GuestError | Panic | None = None

    def withdraw(self, thread: Thread) -> None:
        self.withdrawn = True


class KernelServer:
    def __init__(self, config: KernelConfig, scheduler: Scheduler) -> None:
        self.config = config
        self.scheduler = scheduler
        self.requests: deque[_Request] = deque()
        self.n_requests = 0
        self.thread = Thread("kernel/server", priorities.SERVER)
        self.thread.urgent = True
        self.thread.body = Routine(self._serve())
        scheduler.admit(self.thread)

    def post(self, name: str, job: Callable[[], object]) -> None:
        """Have a job done that nobody waits for. It must not fail."""
        self._queue(_Request(name, job, None))

    def request(self, client: Thread, name: str, job: Callable[[], object]) -> Activity:
        """Have a job done for the running thread, and give its result or raise its failure."""
        request = _Request(name, job, client)
        self.scheduler.charge_call()
        self.scheduler.block(client, request)
        self._queue(request)
        yield
        if request.error is not None:
            raise request.error
        return request.result

    def _queue(self, request: _Request) -> None:
        self.requests.append(request)
        self.scheduler.wake(self.thread)

    def _serve(self) -> Activity:
        idle = Wait("a request")
        while True:
            while self.requests:
                yield from self._carry_out(self.requests.popleft())
            self.scheduler.block(self.thread, idle)
            yield

    def _carry_out(self, request: _Request) -> Activity:
        if request.withdrawn:
            return
        client, log = request.client, self.scheduler.log
        log.line = client.line if client else 0
        self.n_requests += 1
        log.emit("kernel.request", {"request": request.name, "for": client and client.name})
        self.thread.backlog.owe(KERNEL, self.config.request_cycles)
        try:
            request.result = request.job()
        except (GuestError, Panic) as error:
            if client is None:
                raise
            request.error = error
        yield
        log.line = 0
        if client is not None and not request.withdrawn:
            self.scheduler.wake(client)
