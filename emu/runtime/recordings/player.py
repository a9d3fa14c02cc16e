"""Run a recording's tracks in kernel threads."""

from functools import partial

from emu.base.clock import HEAP, KERNEL
from emu.base.errors import Panic
from emu.kernel.kernel import Kernel
from emu.kernel.process import exits
from emu.kernel.process.process import UserThread
from emu.kernel.sched.thread import Activity, Wait
from emu.runtime.recordings import tracks as t
from emu.runtime.recordings.feeder import Feeder
from emu.runtime.recordings.mappings import RecordedMappings
from emu.runtime.recordings.names import RecordedNames
from emu.runtime.recordings.tracks import Item, Track
from emu.runtime.traced import Traced
from emu.runtime.warmup import Warmup
from emu.traces.formats.recording import Recording
from emu.traces.recordings import records as r
from emu.traces.recordings.decoder import ENTERED, LEFT
from emu.vm.backlog import Backlog

_TURN = Wait("another thread of the recording")

# How far the feeder may read ahead for each further core, in accesses. Valgrind lets a thread run
# for about half as many, so this is enough to find work for every core.
_READ_AHEAD = 1 << 20


class Player:
    """`host` is the thread that has the `replay` step. It stands for the program's first."""

    def __init__(self, kernel: Kernel, host: UserThread, reader: Recording) -> None:
        self.host = host
        self.kernel = kernel
        self.scheduler = kernel.scheduler
        self.traced = Traced(host)
        self.names = kernel.attached(RecordedNames)
        self.mappings = RecordedMappings(kernel)
        follows_cells = self.names.on_request is not None
        self.feeder = Feeder(reader, kernel, host.process.name, follows_cells)
        self.tracks = self.feeder.tracks
        self.read_ahead = _READ_AHEAD * kernel.config.cpu.cores * (kernel.config.cpu.cores > 1)
        self.users: dict[Track, UserThread] = {}  # those that are being played
        self.hungry: dict[Track, None] = {}  # those that wait for the feeder
        self.stopped = False
        replay = reader.replay
        self.is_warm = replay.skip + replay.warmup == 0
        self.n_inside = 0 if replay.function else 1  # threads in the watched function

    def play(self) -> Activity:
        track = self.feeder.track
        self.names.start(self.host.process.name, track.program.recorded)
        return self._run(track, self.host)

    def _run(self, track: Track, user: UserThread) -> Activity:
        self.users[track] = user
        user.on_exit.append(self._stop)
        while not self.stopped:
            self._feed(track)
            if not track.items:
                self.hungry[track] = None
                yield from self._wait(user)
                continue
            item = track.items[0]
            if needed := item.first_need():
                needed.waiters.append(track)
                yield from self._wait(user)
                continue
            if item.tag == t.WORK:
                yield from self._work(item, user)
            else:
                yield from self._perform(item, user)
            self._finish(item)
            if item.tag in (r.RETIRE, r.EXIT):
                self._feed(None)
                break
        user.on_exit.remove(self._stop)
        del self.users[track]

    def _feed(self, track: Track | None) -> None:
        """The earliest item never waits, so with any item at all the replay can go on."""
        feeder, tracks = self.feeder, self.tracks
        while not feeder.ended:
            wanted = self.hungry or (track is not None and not track.items)
            if tracks.weight > 0 and not (wanted and tracks.weight < self.read_ahead):
                break
            feeder.feed()
            for each in [each for each in self.hungry if each.items]:
                del self.hungry[each]
                self._wake(each)

    def _wait(self, user: UserThread) -> Activity:
        self.scheduler.block(user.thread, _TURN)
        yield

    def _wake(self, track: Track) -> None:
        if (user := self.users.get(track)) and user.thread.wait is _TURN:
            self.scheduler.wake(user.thread)

    def _finish(self, item: Item) -> None:
        self.tracks.finish(item)
        for track in item.waiters:
            self._wake(track)

    def _work(self, item: Item, user: UserThread) -> Activity:
        backlog = user.thread.backlog
        for part, cycles in zip((HEAP, KERNEL), item.fields, strict=True):
            if cycles:
                backlog.owe(part, cycles)
        self.tracks.unload(item, backlog.batch)
        start, end = 0, backlog.batch.count
        for stop, old, new, is_request in item.cell_changes:
            yield from self._pay(backlog, start, stop)
            self.names.change_cell(user.process.name, old, new, is_request)
            start = stop
        yield from self._pay(backlog, start, end)

    def _pay(self, backlog: Backlog, start: int, end: int) -> Activity:
        """Make some of the accesses in its batch's vectors."""
        batch = backlog.batch
        batch.position, batch.count, batch.has_pcs = start, end, True
        if start < end or backlog.pending:
            backlog.pending = True
            yield

    def _perform(self, item: Item, user: UserThread) -> Activity:
        tag, process = item.tag, user.process
        if tag in (r.SPAWN, r.FORK):
            yield from self._start(item, user)
        elif tag == r.EXIT:
            yield from self._join_all(user)
        elif tag == r.PROGRAM:
            yield from self._join_all(user)
            self.mappings.clear(process.space)
            self.names.start(process.name, item.recorded)
        elif tag == r.STACK:
            self.names.of(process.name).add_stack(user.name, *item.fields)
        elif tag in (ENTERED, LEFT, t.WARMED_UP):
            self._measure(tag)
        elif tag == t.FAIL:
            panic = Panic("USER", 44, f"{item.text}; raise heap.max, or choose another allocator")
            self.kernel.lifecycle.end_thread(user, exits.panicked(panic))
            yield
        elif item.ranges:
            self.mappings.change(process.space, item)
            yield

    def _start(self, item: Item, user: UserThread) -> Activity:
        track = item.child
        assert track is not None
        work = partial(self._run, track)
        if item.tag == r.SPAWN:
            yield from self.traced.start_thread(user, user.process, track.name, work)
            return
        name, layout = track.program.name, "forked" if item.ranges else "mapped"
        child = yield from self.traced.start_process(user, name, track.name, work, layout)
        self.names.fork(user.process.name, child.process.name, item.recorded)

    def _join_all(self, user: UserThread) -> Activity:
        lifecycle = self.kernel.lifecycle
        for name in [name for name in user.process.threads if name != user.name]:
            yield from lifecycle.join(user.thread, lifecycle.exit_statuses[name])

    def _measure(self, tag: int) -> None:
        """The run's counts leave out all but the time after warm-up that is in the function."""
        counted = self.is_warm and self.n_inside > 0
        self.is_warm |= tag == t.WARMED_UP
        self.n_inside += (tag == ENTERED) - (tag == LEFT)
        warmup = self.kernel.attached(Warmup)
        if counted and self.n_inside == 0:
            warmup.pause()
        elif not counted and self.is_warm and self.n_inside > 0:
            warmup.end() if warmup.paused_at is None else warmup.resume()

    def _stop(self) -> None:
        """A thread has been killed, or has panicked. The others then end too."""
        self.stopped = True
        self.feeder.reader.close()
        for track in self.users:
            self._wake(track)
