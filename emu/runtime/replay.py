"""Replay traces: each access in its own thread and address space, in the order of the file."""

from emu.base.errors import GuestError
from emu.base.events import Record
from emu.kernel.kernel import Kernel, kernel_of
from emu.kernel.process.process import Process, UserThread
from emu.kernel.sched.thread import Activity, Wait
from emu.runtime.heap_stream import HeapStream
from emu.runtime.meter import Metered
from emu.runtime.task import Task
from emu.runtime.traced import Traced, process_name, thread_name
from emu.runtime.warmup import Warmup
from emu.traces.cache import Opener
from emu.traces.formats.recording import Recording
from emu.traces.reader import Owner, Reader, Tally
from emu.traces.reading import First, reading
from emu.traces.segments import Segments
from emu.vm.access import Source

_TURN = Wait("its turn in the trace")


class Replays:
    """A run's traces. It is attached to the kernel."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.tally = Tally()
        self.streams: dict[HeapStream, None] = {}  # those under way
        self.n_operations = 0  # of the others
        self.read: dict[Reader, tuple[str, First]] = {}  # each step's first reading

    def metrics(self) -> dict[str, int]:
        under_way = sum(stream.n_done for stream in self.streams)
        return {
            "trace.heap_operations": self.n_operations + under_way,
            "trace.skipped_lines": self.tally.n_skipped,
            "trace.ignored_records": self.tally.n_ignored,
        }

    def readings(self) -> list[Record]:
        return [reading(reader, *how) for reader, how in self.read.items()]

    def play(self, task: Task, reader: Reader, format: str, open: Opener) -> Activity:
        """The work of a `replay` step, whose `reader` says how its trace is read."""
        source, warmup = open(self.tally), reader.replay.warmup
        if reader.allocates:
            self.read.setdefault(reader, (format, []))
            stream = HeapStream(task, source, task.run_state.operations.for_trace(reader))
            return self._operate(stream, warmup, reader.replay.limit)
        if isinstance(source, Recording):
            from emu.runtime.recordings.player import Player  # most runs have no need of it

            player = Player(self.kernel, task.user, source)
            self.read.setdefault(reader, (format, player.feeder.window.first))
            return player.play()
        segments = Segments(source, warmup)
        self.read.setdefault(reader, (format, segments.first))
        meter = task.run_state.accesses.for_trace(reader)
        return _Turns(task.user, segments, Metered(meter, segments) if meter else segments).lead()

    def _operate(self, stream: HeapStream, warmup: int, limit: int) -> Activity:
        self.streams[stream] = None
        if warmup:
            yield from stream.activity(warmup)
            self.kernel.attached(Warmup).end()
        yield from stream.activity()
        if stream.n_done >= warmup + limit:
            stream.origin.exempt = True  # the rest of the trace may free them, so none is a leak
        del self.streams[stream]
        self.n_operations += stream.n_done


class _Turns:
    """One thread runs at a time. It wakes the owner of the next segment, and waits.

    The host stands for the first owner. Every thread lives, and keeps its pages, to the end.
    """

    def __init__(self, host: UserThread, segments: Segments, stream: Source) -> None:
        self.host = host
        self.kernel = kernel_of(host.process)
        self.segments = segments
        self.stream = stream  # of each segment in turn
        self.traced = Traced(host)
        self.threads: dict[Owner, UserThread] = {}
        self.followers: list[UserThread] = []  # all but the host, once they have begun
        self.processes: dict[str, Process] = {}
        self.warming = segments.warming
        self.over = False
        self.error: GuestError | None = None  # why a thread could not be started

    def lead(self) -> Activity:
        host, lifecycle = self.host, self.kernel.lifecycle
        host.on_exit.append(self._stop)
        if self.segments.advance():
            self.threads[self.segments.owner] = host
            self.processes[self.segments.owner[0]] = host.process
            yield from self._take_turns(host)
        host.on_exit.remove(self._stop)
        self._stop()
        for user in self.threads.values():
            if user is not host:
                yield from lifecycle.join(host.thread, lifecycle.exit_statuses[user.name])
        if self.error is not None:
            raise self.error

    def _follow(self, user: UserThread) -> Activity:
        self.followers.append(user)
        user.on_exit.append(self._stop)
        while not self.over and self.threads.get(self.segments.owner) is not user:
            self.kernel.scheduler.block(user.thread, _TURN)
            yield
        yield from self._take_turns(user)

    def _take_turns(self, user: UserThread) -> Activity:
        """It starts in its own turn, and returns when the trace is over."""
        segments, scheduler, thread = self.segments, self.kernel.scheduler, user.thread
        while not self.over:
            thread.backlog.stream(self.stream)
            yield
            if self.over or not segments.advance():
                return
            if self.warming and not segments.warming:
                self.warming = False
                self.kernel.attached(Warmup).end()
            if segments.owner not in self.threads:
                try:
                    yield from self._start(user, segments.owner)
                except GuestError as error:
                    self.error = error
                    return
            if (following := self.threads[segments.owner]) is not user and not self.over:
                scheduler.wake(following.thread)
                scheduler.block(thread, _TURN)
                yield

    def _start(self, parent: UserThread, owner: Owner) -> Activity:
        process, name = self.processes.get(owner[0]), thread_name(owner[1])
        if process is None:
            start = self.traced.start_process(parent, process_name(owner[0]), name, self._follow)
        else:
            start = self.traced.start_thread(parent, process, name, self._follow)
        self.threads[owner] = user = yield from start
        self.processes[owner[0]] = user.process

    def _stop(self) -> None:
        """The trace has ended, or one of its threads has. The others then end too."""
        if self.over:
            return
        self.over = True
        self.segments.stop()
        for user in (self.host, *self.followers):
            if user.thread.wait is _TURN:
                self.kernel.scheduler.wake(user.thread)
