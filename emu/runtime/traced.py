"""Kernel processes and threads for those of a traced program, which no scenario declares."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from emu.base.clock import Clock
from emu.base.errors import Panic
from emu.kernel.kernel import kernel_of
from emu.kernel.process import exits
from emu.kernel.process.images import ThreadImage
from emu.kernel.process.process import Process, UserThread
from emu.kernel.sched.thread import Activity, Body

Work = Callable[[UserThread], Activity]  # all that a thread does. It then ends


def process_name(written: str) -> str:
    return _name("pid", written) if written else "trace"


def thread_name(written: str) -> str:
    return _name("tid", written) if written else "main"


def _name(prefix: str, written: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]", "_", written[:64])
    return name if name[0].isalpha() and name != "kernel" else prefix + name


class Traced:
    """Starts threads like `host`, the thread that replays the trace.

    Each start is a request to the kernel server, which raises GuestError if it fails. A name that
    is taken gets a number after it. A process ends with the last of its threads.
    """

    def __init__(self, host: UserThread) -> None:
        self.host = host
        self.kernel = kernel_of(host.process)
        self.lifecycle = kernel_of(host.process).lifecycle

    def start_process(
        self, parent: UserThread, name: str, thread: str, work: Work, layout: str = "flat"
    ) -> Activity:
        """Make a process with an empty address space, and give its first thread.

        With the layout `forked`, it has a copy of its parent's instead.
        """
        original = parent.process if layout == "forked" else None
        name = self._unused(name)
        main = self._thread_image(f"{name}/{thread}", work)
        image = replace(
            self.host.process.image,
            name=name,
            layout=layout if original is None else original.image.layout,
            presets={},
            tlb=[],
            code_size=0,
            data_size=0,
            globals={},
            threads=[main],
        )

        def create() -> UserThread:
            self.lifecycle.register(image)
            return self.lifecycle.create_process(image, parent=original).threads[main.name]

        return self.kernel.server.request(parent.thread, "process.create", create)

    def start_thread(self, parent: UserThread, process: Process, name: str, work: Work) -> Activity:
        """Make another thread in a process, and give it."""
        image = self._thread_image(self._unused(f"{process.name}/{name}"), work)
        heap = self.host.heap if process is self.host.process else None

        def create() -> UserThread:
            self.lifecycle.register_thread(image)
            return self.lifecycle.create_thread(process, image, heap)

        return self.kernel.server.request(parent.thread, "thread.create", create)

    def _thread_image(self, name: str, work: Work) -> ThreadImage:
        def make_body(user: UserThread) -> Body:
            return _Worker(user, work)

        host = self.host.image
        return replace(
            host, name=name, shares=None, start=0, make_body=make_body, critical="ordinary"
        )

    def _unused(self, name: str) -> str:
        names = (f"{name}.{n}" if n > 1 else name for n in count(1))
        return next(each for each in names if each not in self.lifecycle.exit_statuses)


class _Worker(Body):
    def __init__(self, user: UserThread, work: Work) -> None:
        self.user = user
        self.activity = work(user)

    def advance(self, clock: Clock) -> None:
        for _ in self.activity:
            return
        kernel_of(self.user.process).lifecycle.end_thread(self.user, exits.killed(0))

    def fault(self, panic: Panic) -> None:
        kernel_of(self.user.process).lifecycle.end_thread(self.user, exits.panicked(panic))
