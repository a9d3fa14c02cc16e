"""Start, end and reap user processes and threads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from emu.base.codes import ALREADY_EXISTS, DIED, NO_MEMORY
from emu.base.errors import GuestError, Panic
from emu.kernel.attachments import Attachments
from emu.kernel.bounds import FAILURES, Bounds
from emu.kernel.ipc.sync import Mutex, Semaphore
from emu.kernel.memory.services import MemoryServices
from emu.kernel.memory.user_heap import UserHeap
from emu.kernel.objects import KernelObject
from emu.kernel.process.exits import (
    PENDING,
    Exit,
    ExitStatus,
    ThreadObject,
    killed,
    never_started,
    panicked,
)
from emu.kernel.process.images import ProcessImage, ThreadImage
from emu.kernel.process.process import Process, UserThread
from emu.kernel.sched import priorities
from emu.kernel.sched.locks import priority_due, release_all
from emu.kernel.sched.server import KernelServer
from emu.kernel.sched.thread import Activity, Body, Routine, Thread
from emu.vm.mmap import add_file
from emu.vm.presets import keep_frames


class Lifecycle:
    def __init__(
        self, kernel: Attachments, memory: MemoryServices, server: KernelServer, bounds: Bounds
    ) -> None:
        self.kernel = kernel  # for each process to give to higher layers
        self.memory = memory
        self.server = server
        self.bounds = bounds
        self.scheduler = memory.scheduler
        self.log = memory.log
        self.declared: dict[str, KernelObject] = {}  # the scenario's semaphores and mutexes
        self.images: dict[str, ProcessImage] = {}
        self.thread_images: dict[str, ThreadImage] = {}
        self.processes: dict[str, Process] = {}  # those not yet reaped
        self.threads: dict[str, UserThread] = {}  # the latest of each name
        self.exit_statuses: dict[str, ExitStatus] = {}  # of threads and processes
        self.failures: list[tuple[str, int, Exit]] = []  # thread, line and exit, for each cause
        # For looking at a thread while it still has all that it had.
        self.before_end: Callable[[UserThread, Exit], object] = lambda user, exit: None

    def boot(self, images: list[ProcessImage]) -> None:
        for image in images:
            self.register(image)
        keep_frames(self.memory.vm, [each for image in images for each in image.presets.values()])
        for image in images:
            if image.start is not None:
                self._start_later(image.start, None, image.threads[0], image)

    def register(self, image: ProcessImage) -> None:
        """Make a process known, with its threads, so that they can be created and waited for."""
        self.images[image.name] = image
        self.exit_statuses[image.name] = ExitStatus(image.name)
        for thread in image.threads:
            self.register_thread(thread)

    def register_thread(self, image: ThreadImage) -> None:
        self.thread_images[image.name] = image
        self.exit_statuses[image.name] = ExitStatus(image.name)

    def create_process(
        self, image: ProcessImage, suspended: bool = False, parent: Process | None = None
    ) -> Process:
        """A job for the kernel server. The threads that start with the process are made too."""
        if image.name in self.processes:
            raise GuestError(ALREADY_EXISTS, f"process {image.name} is already running")
        self._declare(image)
        process = Process(self.kernel, self.memory, self.bounds, image, parent)
        self.log.emit("process.create", {"process": image.name})
        try:
            self.create_thread(process, image.threads[0], suspended=True)
        except GuestError:
            process.resources.close()
            raise
        self.processes[image.name] = process
        self._begin(image.name, process.kernel_object)
        # A thread that shares a heap is made after the one that owns it.
        for thread in sorted(image.threads[1:], key=lambda thread: thread.shares is not None):
            if thread.start == 0:
                self._start(process, thread, image, suspended=True)
        if not suspended:
            self.resume_process(process)
        return process

    def fork(self, user: UserThread, make_body: Callable[[UserThread], Body]) -> Process:
        """A job for the kernel server: copy a process that is not Symbian's, with one thread.

        The children of `app` are named `app.1`, `app.2` and so on. Each inherits the handles
        that its parent could use, but for those to threads and processes.
        """
        parent = user.process
        name = next(
            n for i in parent.child_numbers if (n := f"{parent.name}.{i}") not in self.exit_statuses
        )
        main = replace(user.image, start=0, make_body=make_body, critical="process_permanent")
        others = [
            replace(each, start=None) for each in parent.image.threads if each.name != user.name
        ]
        image = replace(
            parent.image,
            name=name,
            priority=parent.priority,
            presets={},
            tlb=[],
            forked_from=parent.image.forked_from or parent.name,
            threads=[
                replace(t, name=f"{name}/{t.name.partition('/')[2]}") for t in (main, *others)
            ],
        )
        self.register(image)
        child = self.create_process(image, parent=parent)
        try:
            child.handles.inherit(parent.handles)
            child.threads[image.threads[0].name].handles.inherit(user.handles)
        except GuestError as error:
            self.kill(child, killed(error.code))
            raise
        return child

    def resume_process(self, process: Process) -> None:
        """Let a new process run. Its threads' `start` times count from now."""
        if process.resumed:
            return
        process.resumed = True
        for thread in process.image.threads:
            if thread.name in process.threads:
                self._release(process.threads[thread.name])
            elif thread.start:
                self._start_later(thread.start, process, thread, process.image)

    def create_thread(
        self,
        process: Process,
        image: ThreadImage,
        heap: UserHeap | None = None,
        suspended: bool = False,
    ) -> UserThread:
        """A job for the kernel server. With `heap`, the thread shares that."""
        if process.exit is not PENDING:
            raise GuestError(DIED, f"process {process.name} has ended")
        if image.name in process.threads:
            raise GuestError(ALREADY_EXISTS, f"thread {image.name} is already running")
        earlier = self.threads.get(image.name)
        if earlier and earlier.process is process and earlier.kernel_object.references:
            raise GuestError(ALREADY_EXISTS, f"a handle to the last {image.name} is still open")
        self._cancel_start(process, image.name)
        user = UserThread(process, image, heap)
        thread = user.thread
        if earlier:
            thread.counters = earlier.thread.counters
        self.threads[image.name] = process.threads[image.name] = user
        self._begin(image.name, user.kernel_object)
        error = user.heap_error
        thread.body = Routine(self._give_up(user, error)) if error else image.make_body(user)
        self.log.emit("thread.create", {"name": image.name, "priority": thread.priority})
        thread.suspensions += suspended
        self.scheduler.admit(thread)
        self.scheduler.wake(thread)
        return user

    def kill(self, target: UserThread | Process, exit: Exit) -> None:
        if isinstance(target, Process):
            self.end_process(target, exit, on_purpose=True)
        else:
            self.end_thread(target, exit)

    def end_thread(self, user: UserThread, exit: Exit) -> None:
        """The first exit record stays. A critical thread may take its process with it."""
        if user.exit is not PENDING:
            return
        self.before_end(user, exit)
        user.exit = exit
        thread = user.thread
        if exit.cause:
            running = thread is self.scheduler.core.current
            self._add_failure(user.name, self.log.line if running else thread.line, exit)
        thread.body.abandon()
        thread.backlog.cancel()
        thread.body = Routine(self._die(user))
        self.scheduler.hurry(thread)
        self.scheduler.wake(thread)
        while thread.suspensions:
            self.scheduler.resume(thread)
        thread.own_priority = priorities.DYING
        self.scheduler.set_priority(thread, priority_due(thread))
        if user.is_critical(exit):
            self.end_process(user.process, exit._replace(cause=""))

    def end_process(self, process: Process, exit: Exit, on_purpose: bool = False) -> None:
        """Its living threads take its exit record; the first of them reports any cause."""
        if process.exit is not PENDING:
            return
        process.exit = exit._replace(cause="")
        for user in process.threads.values():
            if user.exit is PENDING:
                (self.end_thread if on_purpose else self.cut_short)(user, exit)
                exit = process.exit
        for name in list(process.pending_starts):
            if not on_purpose:
                message = f"{name} was still waiting for its start when its process ended"
                self.log.finding("killed_at_exit", message, {"thread": name, "line": None})
            self.call_off(process, name, process.exit)

    def call_off(self, process: Process, name: str, exit: Exit) -> None:
        """End a thread, if it is still waiting for its `start` time."""
        if self._cancel_start(process, name):
            self._begin(name, None)
            self._announce(name, exit._replace(cause=""))

    def cut_short(self, user: UserThread, exit: Exit) -> None:
        """End a thread because its process is ending."""
        message = f"{user.name} had not finished when its process ended"
        details = {"thread": user.name, "line": user.thread.line or None}
        self.log.finding("killed_at_exit", message, details)
        self.end_thread(user, exit)

    def join(self, thread: Thread, exit_status: ExitStatus) -> Activity:
        """Wait for a thread or process to end, and give its exit reason."""
        if exit_status.exit is PENDING:
            self.scheduler.wait_in(thread, exit_status)
            yield
        return exit_status.exit.reason

    def acknowledge(self, exit_status: ExitStatus) -> None:
        """A thread has been given the code with which another could not start, to deal with."""
        if exit_status.exit.cause and exit_status.exit.type != "panic":
            self.failures = [each for each in self.failures if each[2] is not exit_status.exit]

    def _release(self, user: UserThread) -> None:
        """A main thread is made with its process, and so waits for its `start` suspended."""
        scheduler, delay = self.scheduler, user.image.start
        if delay and user.exit is PENDING:
            timer = scheduler.at(scheduler.now() + delay, partial(scheduler.resume, user.thread))
            user.on_exit.append(partial(scheduler.cancel, timer))
        else:
            scheduler.resume(user.thread)

    def _start_later(
        self, delay: int, process: Process | None, thread: ThreadImage, image: ProcessImage
    ) -> None:
        """Have the server create a thread of `process`, or without one the process `image`."""
        job = partial(self._start, process, thread, image)
        post = partial(self.server.post, "thread.create" if process else "process.create", job)
        if delay == 0:
            post()
            return
        timer = self.scheduler.at(self.scheduler.now() + delay, post)
        if process:
            process.pending_starts[thread.name] = timer

    def _cancel_start(self, process: Process, name: str) -> bool:
        timer = process.pending_starts.pop(name, None)
        if timer is not None:
            self.scheduler.cancel(timer)
        return timer is not None

    def _start(
        self,
        process: Process | None,
        thread: ThreadImage,
        image: ProcessImage,
        suspended: bool = False,
    ) -> None:
        if process and thread.start and thread.name not in process.pending_starts:
            return  # called off while the server was busy
        try:
            if process:
                self.create_thread(process, thread, suspended=suspended)
            else:
                self.create_process(image)
        except GuestError as error:
            if error.code in (DIED, ALREADY_EXISTS):
                return
            exit = self._note_failure(thread.name, error)
            self._add_failure(thread.name, 0, exit)
            for name in [thread.name] if process else [thread.name, image.name]:
                self._begin(name, None)
                self._announce(name, exit)

    def _declare(self, image: ProcessImage) -> None:
        """Make the scenario's files, semaphores and mutexes, which last until the end."""
        vm, table = self.memory.vm, self.memory.objects
        for name, file in image.files.items():
            if name not in vm.files:
                add_file(vm, name, *file)
        for name in (*image.semaphores, *image.mutexes):
            if name in self.declared:
                continue
            if name in image.semaphores:
                self.declared[name] = Semaphore(table, self.scheduler, name, image.semaphores[name])
            else:
                self.declared[name] = Mutex(
                    table, self.scheduler, name, vm.config.kernel.inheritance
                )
            table.names.publish(self.declared[name])

    def _give_up(self, user: UserThread, error: GuestError) -> Activity:
        """All that a thread does if its heap could not be made or opened."""
        self.end_thread(user, self._note_failure(user.name, error))
        yield

    def _add_failure(self, thread: str, line: int, exit: Exit) -> None:
        self.failures.append((thread, line, exit))
        self.bounds.check(FAILURES, len(self.failures))

    def _note_failure(self, thread: str, error: GuestError) -> Exit:
        if error.code == NO_MEMORY:
            self.log.finding("out_of_memory", error.cause, {"thread": thread})
        return never_started(error)

    def _die(self, user: UserThread) -> Activity:
        self.scheduler.charge_call()
        for action in reversed(user.on_exit):
            action()
        release_all(user.thread)
        cause = {"message": user.exit.cause} if user.exit.cause else {}
        self.log.emit("thread.exit", user.exit.record() | cause)
        self._announce(user.name, user.exit)
        self.server.post("thread.reap", partial(self._reap, user))
        self.scheduler.retire(user.thread)
        yield

    def _reap(self, user: UserThread) -> None:
        process = user.process
        user.resources.close()
        del process.threads[user.name]
        if not process.threads:
            self.end_process(process, user.exit)
            process.resources.close()
            del self.processes[process.name]
            for child in process.unresumed.values():
                if not child.resumed:
                    cause = f"{process.name}, which created it, ended without resuming it"
                    self.kill(child, panicked(Panic("KERN-EXEC", 56, cause)))
            self.log.emit("process.exit", {"process": process.name} | process.exit.record())
            self._announce(process.name, process.exit)

    def _begin(self, name: str, kernel_object: ThreadObject | None) -> None:
        if self.exit_statuses[name].begun:
            self.exit_statuses[name] = ExitStatus(name)
        self.exit_statuses[name].begun = True
        if kernel_object is not None:
            kernel_object.exit_status = self.exit_statuses[name]

    def _announce(self, name: str, exit: Exit) -> None:
        exit_status = self.exit_statuses[name]
        exit_status.exit = exit
        for waiter in exit_status.waiters.threads():
            self.scheduler.wake(waiter)
        for request in exit_status.logons:
            request.complete(exit.reason)
        exit_status.meet(exit.reason)
