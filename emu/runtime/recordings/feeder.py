# compiled
"""Read a recording, and deal its accesses and events out to tracks.

The heap is kept here, in the recording's own order, so cells are placed alike on any machine.
"""

from typing import Final, final

from mypy_extensions import i64, u64

from emu.base.clock import HEAP, KERNEL
from emu.base.errors import GuestError, InputError, Place
from emu.base.intmap import ABSENT
from emu.kernel.kernel import Kernel
from emu.runtime.recordings import tracks as t
from emu.runtime.recordings.heap import RecordedHeap
from emu.runtime.recordings.tracks import EVERYWHERE, CellChange, Item, Program, Track, Tracks
from emu.runtime.recordings.window import WARMED, MeasuredPart
from emu.traces.formats.recording import Recording
from emu.traces.recordings import records as r
from emu.traces.recordings.decoder import END, ENTERED, FULL, LEFT, RecordedThread
from emu.vm.backlog import Backlog

_CHANGES: Final = {r.MAP: 7, r.UNMAP: 2, r.PROTECT: 3, r.ADVISE: 3, r.REMAP: 4}  # their fields
_PTHREAD_BYTES: Final = 4096  # at most


@final
class Feeder:
    """With `follows_cells`, items also say where cells come and go. That changes no result."""

    def __init__(self, reader: Recording, kernel: Kernel, name: str, follows_cells: bool) -> None:
        self.reader: Final = reader
        self.decoder: Final = reader.decoder
        self.kernel = kernel
        self.log: Final = kernel.log
        self.follows_cells = follows_cells
        self.tracks: Final = Tracks()
        self.window: Final = MeasuredPart(reader)
        self.work: Final = Backlog()  # the current track's, until it makes an item
        self.has_called = False  # the allocator, since the last item
        self.cell_changes: list[CellChange] = []
        self.threads: dict[RecordedThread, Track] = {}
        self.programs: dict[int, Program] = {}  # by pid: those that live
        self.ended = False
        if self.decoder.read(self.work.batch) != r.PROGRAM:
            raise self.decoder.frames.damaged("it starts no program")
        self.track: Track = self._new_program(name, None)
        self._start_program(None)

    def feed(self) -> None:
        """Read on until a track has gained an item, or the recording has ended."""
        n_items, batch = self.tracks.n_items, self.work.batch
        while self.tracks.n_items == n_items and not self.ended:
            track, first = self.track, batch.count
            stop = self.window.read(batch, track.is_inside, track.program.borrows_memory)
            heap = track.program.heap
            if heap.replaced and batch.count > first:
                if not track.in_allocator:
                    heap.cells.move(batch, first)
                else:
                    track.allocator_pc = track.allocator_pc or i64(batch.pcs[first])
                    batch.count = first
            if stop == r.CALL:
                self._call(track)
            elif stop == r.RETURN:
                self._return(track)
            else:
                self._flush()
                self._event(stop)

    def _flush(self) -> None:
        work = self.work
        if work.batch.count > 0 or work.total_cycles > 0 or self.has_called:
            self.has_called = False
            item = Item(self.track, t.WORK, (int(work.cycles[HEAP]), int(work.cycles[KERNEL])))
            item.cell_changes, self.cell_changes = self.cell_changes, []
            self.tracks.add_work(item, work.batch)
            work.cancel()

    def _add(self, tag: i64, fields: tuple[int, ...] = (), text: str = "") -> Item:
        return self.tracks.add(Item(self.track, tag, fields, text))

    # The heap.

    def _call(self, track: Track) -> None:
        call, fields = track.call, self.decoder.fields
        call.purpose, call.address, call.size = fields[0], fields[1], fields[2]
        call.alignment, call.site = fields[3], fields[4]
        track.in_allocator, track.allocator_pc = True, 0
        track.program.heap.begin(call)

    def _return(self, track: Track) -> None:
        heap, call, batch = track.program.heap, track.call, self.work.batch
        if not track.in_allocator:
            raise self.decoder.frames.damaged("the allocator returns without a call")
        track.in_allocator, first = False, batch.count
        old = heap.cells.describe(call.cell) if self.follows_cells else ()
        log = self.log
        feeding, log.thread = log.thread, track.full_name
        try:
            cell = heap.finish(call, self.decoder.fields[0] & r.ADDRESS_MASK)
        except GuestError as error:
            log.thread = feeding
            self._add(t.FAIL, (), error.cause)
            self._end()
            return
        log.thread, self.has_called = feeding, True
        for i in range(first, batch.count):
            batch.pcs[i] = u64(track.allocator_pc or call.site)
        if self.window.is_skipping():
            self.work.cancel()
        if self.follows_cells:
            new = heap.cells.describe(cell if cell != ABSENT else call.cell)
            self.cell_changes.append((int(batch.count), old, new, cell != ABSENT))
        if heap.released is not None:
            self._flush()
            self._change(r.ADVISE, (*heap.released, r.DONT_NEED), "")
            heap.released = None

    # Everything else.

    def _event(self, tag: i64) -> None:
        track, fields = self.track, self.decoder.fields
        if tag == r.SWITCH:
            self._switch()
        elif tag in _CHANGES:
            self._mapping(tag, tuple([int(fields[i]) for i in range(_CHANGES[tag])]))
        elif tag == r.SYNC:
            scope = track.program.name if fields[0] == r.FUTEX else ""
            self.tracks.sync(track, (scope, int(fields[0]), int(fields[1])))
        elif tag == r.SPAWN:
            self._spawn(self.decoder.thread.process.threads[fields[0]], fields[1])
        elif tag == r.JOINS:
            self._join(fields[0])
        elif tag == r.STACK:
            self._add(r.STACK, (int(fields[0]), int(fields[1])))
        elif tag == r.RETIRE:
            self._retire(track)
        elif tag == r.FORK:
            self._fork(fields[1] != 0)
        elif tag == r.PROGRAM:
            self._exec()
        elif tag == r.EXIT:
            self._exit(self.programs.pop(self.decoder.pid))
        elif tag in (ENTERED, LEFT):
            self._set_inside(track, tag == ENTERED)
        elif tag == WARMED:
            self.tracks.add_barrier(Item(track, t.WARMED_UP))
        elif tag == END:
            self._end()
        else:
            assert tag == FULL

    def _switch(self) -> None:
        """What valgrind does in the name of a thread that has ended is the first thread's."""
        track = self.threads.get(self.decoder.thread)
        self.track = track or self.programs[self.decoder.pid].tracks[0]

    def _mapping(self, tag: i64, fields: tuple[int, ...]) -> None:
        start, size = fields[:2]
        end, is_possible = start + size, min(start, size) >= 0
        if tag == r.REMAP:
            to, new_size = fields[2:]
            overlaps = to != start and to < end and start < to + new_size
            is_possible = is_possible and to >= 0 and new_size > 0 and not overlaps
            end = max(end, to + new_size)
        if not is_possible or end > r.ADDRESS_MASK:
            raise self.decoder.frames.damaged("a mapping is impossible")
        self._check_fits(end)
        track = self.track
        if track.in_allocator:
            track.program.heap.note_mapping(tag, fields)
        if not track.program.borrows_memory:
            self._change(tag, fields, self.decoder.name(fields[4]) if tag == r.MAP else "")

    def _check_fits(self, end: int) -> None:
        if end - 1 > int(self.reader.top):
            raise InputError(Place(self.reader.replay.path), self.reader.too_wide(end - 1))

    def _change(self, tag: i64, fields: tuple[int, ...], name: str) -> None:
        item = Item(self.track, tag, fields, name)
        item.is_displaced = self.track.in_allocator and self.track.program.heap.replaced
        item.ranges = [(fields[0], fields[0] + fields[1])]
        if tag == r.REMAP:
            item.ranges.append((fields[2], fields[2] + fields[3]))
        self.tracks.add(item)

    def _set_inside(self, track: Track, is_inside: bool) -> None:
        if track.is_inside != is_inside:
            track.is_inside = is_inside
            self.tracks.add(Item(track, ENTERED if is_inside else LEFT))

    # Threads and processes.

    def _spawn(self, thread: RecordedThread, id_address: i64) -> None:
        child = self.threads[thread] = Track(self.track.program)
        child.id_address = id_address
        self.tracks.add_start(Item(self.track, r.SPAWN), child)

    def _retire(self, track: Track) -> None:
        """The first thread stays to the end of its process, which would otherwise end with it."""
        program = track.program
        self._set_inside(track, False)
        if track is not program.tracks[0]:
            self.tracks.sync(track, ("", r.SHARED_FUTEX, int(track.id_address)))
            program.retired[track.id_address] = self.tracks.add(Item(track, r.RETIRE))
            program.tracks.remove(track)
            program.leaving.append(track)
            self.threads = {key: each for key, each in self.threads.items() if each is not track}
            if track is self.track:
                self.track = program.tracks[0]

    def _join(self, pthread: i64) -> None:
        """A thread that has ended already is joined with no futex, so the wait is made here."""
        retired = self.track.program.retired
        near = [address for address in retired if 0 <= address - pthread < _PTHREAD_BYTES]
        if near:
            item = Item(self.track, r.SYNC)
            item.needs.append(retired.pop(min(near)))
            self.tracks.add(item)

    def _new_program(self, name: str, parent: Program | None) -> Track:
        recorded = self.decoder.thread.process
        heap = self._new_heap(name, None if parent is None else parent.heap)
        program = self.programs[recorded.pid] = Program(name, recorded, heap)
        track = self.threads[self.decoder.thread] = Track(program)
        return track

    def _new_heap(self, name: str, parent: RecordedHeap | None) -> RecordedHeap:
        return RecordedHeap(name, parent, self.kernel, self.work)

    def _start_program(self, exec_item: Item | None) -> None:
        """Give the current track's process its heap."""
        if exec_item is not None:
            exec_item.ranges = [EVERYWHERE]
            self.tracks.add(exec_item)
        heap = self.track.program.heap
        if heap.replaced:
            size = self.kernel.config.heap.max
            self._check_fits(int(heap.base) + size)
            self._change(r.MAP, (int(heap.base), size, r.READ_WRITE, 0, 0, 0, 0), "[heap]")

    def _fork(self, borrows_memory: bool) -> None:
        thread = self.decoder.thread
        assert thread.creator is not None
        parent = self.programs[thread.creator.process.pid]
        forker = self.threads.get(thread.creator) or parent.tracks[0]
        parent.n_children += 1
        child = self.track = self._new_program(f"{parent.name}.{parent.n_children}", parent)
        child.program.borrows_memory = borrows_memory
        item = Item(forker, r.FORK)
        if not borrows_memory:
            item.ranges = [EVERYWHERE]
        self.tracks.add_start(item, child)
        self._set_inside(child, forker.is_inside)
        self._start_program(None)

    def _exec(self) -> None:
        program = self.programs.get(self.decoder.pid)
        if program is None:
            raise self.decoder.frames.damaged("a process starts with no parent")
        self._end_threads(program)
        self.track = self.threads[self.decoder.thread] = program.tracks[0]
        self.track.in_allocator = False
        program.recorded, program.borrows_memory = self.decoder.thread.process, False
        program.heap.close(False)
        program.heap = self._new_heap(program.name, None)
        self._start_program(Item(self.track, r.PROGRAM))

    def _end_threads(self, program: Program) -> None:
        for track in program.tracks[::-1]:
            self._retire(track)
        first = program.tracks[0]
        self.threads = {key: each for key, each in self.threads.items() if each is not first}

    def _exit(self, program: Program) -> None:
        """A process that is cut off by a limit has leaked nothing."""
        self._end_threads(program)
        program.heap.close(not self.ended)
        item = Item(program.tracks[0], r.EXIT)
        item.ranges = [EVERYWHERE]
        self.tracks.add(item)

    def _end(self) -> None:
        self._flush()
        self.ended = True
        self.reader.close()
        while self.programs:
            self._exit(self.programs.popitem()[1])
