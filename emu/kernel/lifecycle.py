"""Start, end and reap user processes and threads."""

from functools import partial
from typing import TYPE_CHECKING

from emu.base.codes import ALREADY_EXISTS, DIED, NO_MEMORY
from emu.base.errors import GuestError
from emu.kernel import priorities
from emu.kernel.exits import PENDING, Ending, Exit, never_started
from emu.kernel.images import ProcessImage, ThreadImage
from emu.kernel.process import Process, UserThread
from emu.kernel.thread import Activity, Routine, Thread
from emu.kernel.user_heap import UserHeap

if TYPE_CHECKING:
    from emu.kernel.kernel import Kernel


class Lifecycle:
    def __init__(self, kernel: "Kernel") -> None:
        self.kernel = kernel
        self.scheduler = kernel.scheduler
        self.images: dict[str, ProcessImage] = {}
        self.processes: dict[str, Process] = {}  # those not yet reaped
        self.threads: dict[str, UserThread] = {}  # the latest of each name
        self.endings: dict[str, Ending] = {}  # of threads and processes
        self.failures: list[tuple[str, int, Exit]] = []  # thread, line and exit, for each cause

    def boot(self, images: list[ProcessImage]) -> None:
        for image in images:
            self.images[image.name] = image
            for name in (image.name, *(thread.name for thread in image.threads)):
                self.endings[name] = Ending(name)
            self.kernel.vm.frames.preset.update(image.preset.values())
        for image in images:
            if image.start is not None:
                self._start_later(image.start, None, image.threads[0], image)

    def create_process(self, image: ProcessImage) -> Process:
        """A job for the kernel server."""
        if image.name in self.processes:
            raise GuestError(ALREADY_EXISTS, f"process {image.name} is already running")
        process = Process(self.kernel, image)
        self.kernel.log.emit("process.create", {"process": image.name})
        try:
            self.create_thread(process, image.threads[0])
        except GuestError:
            process.resources.close()
            raise
        self.processes[image.name] = process
        self._begin(image.name)
        # A thread that shares a heap is made after the one that owns it.
        for thread in sorted(image.threads[1:], key=lambda thread: thread.shares is not None):
            if thread.start is not None:
                self._start_later(thread.start, process, thread, image)
        return process

    def create_thread(
        self, process: Process, image: ThreadImage, heap: UserHeap | None = None
    ) -> UserThread:
        """A job for the kernel server. With `heap`, the thread shares that."""
        if process.exit is not PENDING:
            raise GuestError(DIED, f"process {process.name} has ended")
        if image.name in process.threads:
            raise GuestError(ALREADY_EXISTS, f"thread {image.name} is already running")
        user = UserThread(process, image, heap)
        thread = user.thread
        if image.name in self.threads:
            thread.account = self.threads[image.name].thread.account
        self.threads[image.name] = process.threads[image.name] = user
        self._begin(image.name)
        thread.body = image.make_body(user)
        self.kernel.log.emit("thread.create", {"name": image.name, "priority": thread.priority})
        self.scheduler.admit(thread)
        self.scheduler.wake(thread)
        return user

    def end_thread(self, user: UserThread, exit: Exit) -> None:
        """The first exit record stays. The main thread takes its process with it."""
        if user.exit is not PENDING:
            return
        user.exit = exit
        thread = user.thread
        if exit.cause:
            running = thread is self.scheduler.core.current
            self.failures.append(
                (user.name, self.kernel.log.line if running else thread.line, exit)
            )
        thread.body.abandon()
        thread.backlog.cancel()
        thread.body = Routine(self._die(user))
        self.scheduler.wake(thread)
        while thread.suspensions:
            self.scheduler.resume(thread)
        self.scheduler.set_priority(thread, priorities.DYING)
        if user.image is user.process.image.threads[0]:
            self.end_process(user.process, exit)

    def end_process(self, process: Process, exit: Exit) -> None:
        if process.exit is not PENDING:
            return
        process.exit = exit._replace(cause="")
        for timer in process.pending_starts:
            self.scheduler.cancel(timer)
        for user in process.threads.values():
            if user.exit is PENDING:
                message = f"{user.name} had not finished when its process ended"
                details = {"thread": user.name, "line": user.thread.line or None}
                self.kernel.log.finding("killed_at_exit", message, details)
                self.end_thread(user, process.exit)

    def join(self, thread: Thread, name: str) -> Activity:
        """Wait for a thread or process to end, and give its exit reason."""
        ending = self.endings[name]
        if ending.exit is PENDING:
            self.scheduler.wait_in(thread, ending)
            yield
        return ending.exit.reason

    def _start_later(
        self, delay: int, process: Process | None, thread: ThreadImage, image: ProcessImage
    ) -> None:
        """Have the server create a thread of `process`, or without one the process `image`."""
        job = partial(self._start, process, thread, image)
        post = partial(
            self.kernel.server.post, "thread.create" if process else "process.create", job
        )
        if delay == 0:
            post()
            return
        timer = self.scheduler.at(self.scheduler.now() + delay, post)
        if process:
            process.pending_starts.append(timer)

    def _start(self, process: Process | None, thread: ThreadImage, image: ProcessImage) -> None:
        try:
            if process:
                self.create_thread(process, thread)
            else:
                self.create_process(image)
        except GuestError as error:
            if error.code in (DIED, ALREADY_EXISTS):
                return
            exit = never_started(error)
            if error.code == NO_MEMORY:
                self.kernel.log.finding("out_of_memory", error.cause, {"thread": thread.name})
            self.failures.append((thread.name, 0, exit))
            for name in [thread.name] if process else [thread.name, image.name]:
                self._begin(name)
                self._announce(name, exit)

    def _die(self, user: UserThread) -> Activity:
        self.kernel.charge_call()
        for action in reversed(user.on_exit):
            action()
        cause = {"message": user.exit.cause} if user.exit.cause else {}
        self.kernel.log.emit("thread.exit", user.exit.record() | cause)
        self._announce(user.name, user.exit)
        self.kernel.server.post("thread.reap", partial(self._reap, user))
        self.scheduler.retire(user.thread)
        yield

    def _reap(self, user: UserThread) -> None:
        process = user.process
        user.resources.close()
        del process.threads[user.name]
        if not process.threads:
            process.resources.close()
            del self.processes[process.name]
            self.kernel.log.emit("process.exit", {"process": process.name} | process.exit.record())
            self._announce(process.name, process.exit)

    def _begin(self, name: str) -> None:
        if self.endings[name].begun:
            self.endings[name] = Ending(name)
        self.endings[name].begun = True

    def _announce(self, name: str, exit: Exit) -> None:
        ending = self.endings[name]
        ending.exit = exit
        for waiter in ending.waiters.threads():
            self.scheduler.wake(waiter)
